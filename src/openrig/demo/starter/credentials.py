"""Recognises credentials in text."""

import re

# Formats that their issuers made recognisable.
FORMATS = {
    "AWS access key": r"\b(?:AKIA|ASIA)[A-Z2-7]{16}\b",
    "GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,})",
    "GitLab token": r"\bglpat-[\w-]{20,}",
    "Slack token": r"\bxox[abprs]-\d[\w-]{20,}",
    "Stripe live key": r"\b[sr]k_live_[A-Za-z0-9]{20,}",
    "Google API key": r"\bAIza[\w-]{35}",
    "Model provider's API key": r"\bsk-(?=[\w-]{0,60}\d)(?=[\w-]{0,60}[A-Z])[\w-]{32,}",
    "Private key": r"-----BEGIN [A-Z ]{0,12}PRIVATE KEY-----(?:\s*$|\\n[\w+/]{20,}.*)",
}
# Guesses from what stands around a value.
GUESSES = {
    "Password in a URL": r"://[^\s:/@]{1,64}:(?P<value>[^\s/@]{6,99})@(?!localhost|127\.0\.0\.1)",
    "Hard-coded password or key": (
        r"""(?i)(?:password|passwd|secret|token|(?:api|access|secret)_?key)["']?\s{0,9}[:=]\s{0,9}"""
        r"""(?:["']|(?=[\w+/=!@#-]{8,200}$))(?P<value>(?=[^\s"']{0,99}\d)(?=[^\s"']{0,99}[a-z])[^\s"']{8,200})"""
        r"""(?:["']|$)"""
    ),
}
PLACEHOLDER = re.compile(
    r"(?i)example|sample|dummy|fake|change.?me|your|password|secret|xxxx|\*\*\*|[<{]|^[$%]|\.\.\."
)
PATTERNS = {name: re.compile(pattern) for name, pattern in (FORMATS | GUESSES).items()}


def find(text: str) -> str | None:
    """What kind of credential the text holds, if any."""
    for name, pattern in PATTERNS.items():
        for match in pattern.finditer(text):
            if not PLACEHOLDER.search(match.groupdict().get("value") or match[0]):
                return name
    return None


def mask(text: str) -> str:
    for pattern in PATTERNS.values():
        text = pattern.sub("(credential hidden)", text)
    return text
