from server.review import wording
from server.review.text import aligned


def test_repeats_that_nest_deeply_still_give_a_diff():
    old = [line for n in range(40) for line in (f"{n + 1}", f"{n}")]
    new = [line for n in range(40) for line in (f"{n + 1}", f"{n}", f"new {n}")]
    rest = [f"same {n}" for n in range(20)]
    old += [*rest, "old end"]
    new += [*rest, "new end"]

    runs = list(aligned(old, new))

    rebuilt = [
        old[n] if same else new[n] for same, was, now in runs for n in (was if same else now)
    ]
    assert rebuilt == new
    difference = wording.diff("\n".join(old), "\n".join(new))
    assert "+new 39" in difference
    assert "same 10" not in difference
