from hypothesis import strategies as st

# What line handling trips over, far more often than chance would bring it.
_AWKWARD = ["\n", "\r\n", "\r", "\ufeff", "\0", "\x0c", "\x85", "\u2028", "a", " ", "é", "😀", "\\"]
_lines = st.lists(st.text("ab \r\ufeff", max_size=3), max_size=5)

texts = st.one_of(
    st.text(),
    st.lists(st.sampled_from(_AWKWARD), max_size=12).map("".join),
    _lines.map("\r\n".join),
    _lines.map("\n".join),
)
