"""The one rule for what is private: text that we never pass to a model unasked.

A file is private by its name, or by a folder that it lies in. Text from any other file is kept
back too if it has the look of a secret.
"""

import re
from fnmatch import fnmatchcase
from pathlib import PurePath

# Globs of file names, in lower case.
_NAMES = (
    *(".env", ".env[-_.~]*", "*.env", ".envrc", ".envrc.*", ".flaskenv", ".dev.vars"),
    *("*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.backup"),
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".vault-token"),
    *(".git-credentials", "credentials", "credentials.json", ".credentials.json", "kubeconfig"),
    *("credentials.toml", "credentials.y*ml", "secrets.*", ".secrets", "*.secret", "*.secrets"),
    *("*[-_.]secret.y*ml", "*[-_.]secrets.y*ml", "secret.y*ml", "*.kubeconfig"),
    *("*.pem", "*.key", "*.gpg", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"),
)
_FOLDERS = {".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store", ".secrets"}

_SECRETS = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY",
    # Tokens that their issuers give a prefix.
    r"\b(?:sk-|[rs]k_live_|gh[oprsu]_|github_pat_|glpat-|xox[abprs]-|AIza)(?=[\w-]{0,80}\d)[\w-]{16}",
    r"\bA[KS]IA[A-Z0-9]{16}\b",
    # A JSON Web Token, and any token in an Authorization header.
    r"\beyJ[\w-]{10,200}\.eyJ",
    r"\bBearer (?=[\w.+/-]{0,80}\d)[\w.+/-]{16}",
    # A password in a URL.
    r"://[^\s/:@]{1,80}:[^\s/@${<]{3,200}@",
    # A literal with a digit, given to a name such as `password`. A call or a variable is none.
    r"""(?i:passw(?:or)?d|secret|api[-_]?key|(?:access|secret|private)[-_]?key|token)["']?"""
    r"""[ \t]{0,8}[:=][ \t]{0,8}(?:["'](?=[^\s"']{0,80}\d)[^\s"'${<]{6}"""
    r"""|(?=[\w+/=!@#-]{0,80}\d)[\w+/=!@#-]{7,200}\r?$)""",
)


def is_private(path: PurePath | str) -> bool:
    """Whether a file is private. Case does not count, as some disks ignore it."""
    *folders, name = PurePath(str(path).lower()).parts or ("",)
    return any(fnmatchcase(name, glob) for glob in _NAMES) or not _FOLDERS.isdisjoint(folders)


def holds_secret(text: str) -> bool:
    """Whether a text seems to hold a key, a token or a password."""
    return any(re.search(pattern, text, re.MULTILINE) for pattern in _SECRETS)
