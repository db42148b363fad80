"""The token, which goes to GitHub and into nothing that we print, post or store."""

from base64 import b64encode

_SHORTEST = 8  # below this it is a placeholder such as `x`, whose removal would only garble text


class Token:
    def __init__(self, secret: str) -> None:
        self.secret = secret

    @property
    def basic(self) -> str:
        """As git's HTTP authentication spells it."""
        return b64encode(f"x-access-token:{self.secret}".encode()).decode()

    def hide(self, text: str) -> str:
        """The runner masks a token in the log, but not in a comment or a file."""
        if len(self.secret) < _SHORTEST:
            return text
        return text.replace(self.secret, "***").replace(self.basic, "***")
