"""The server's address, and the key that belongs to it."""

import os
import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from umtkit.errors import ToolkitError

_EXAMPLE = "as in system.url=http://127.0.0.1:8000/v1"
_PORTS = {"http": 80, "https": 443}
_OPENAI = ("https", "api.openai.com", 443)
_SHOWN_PIECE = 4  # Servers repeat this many characters of a key, and hide the others.
_SHORTEST_SECRET = 12  # Local servers are given words such as `EMPTY`, which a translation may hold.


@dataclass(frozen=True)
class Address:
    url: str
    key_variable: str
    """It belongs to one host, so that no other host gets the key."""

    @classmethod
    def parse(cls, url: str) -> Self:
        """No message repeats an address that is refused, because it may hold a key."""
        url = url.strip()
        if not url:
            raise ToolkitError(f"it has no default server; name one, {_EXAMPLE}")
        if re.search(r"[@?#]", url):
            raise ToolkitError(
                "system.url may hold no user, password, `?` or `#`, because it is stored with the results; "
                "remove them, and put a key in the environment, as in CHAT_KEY_API_EXAMPLE_COM"
            )
        try:
            parts = urlsplit(url)
            port = parts.port or _PORTS[parts.scheme]
            host = (parts.hostname or "").encode("idna").decode()
        except (ValueError, KeyError):
            host = ""
        if not re.fullmatch(r"[\w.:-]+", host) or not url.isprintable():
            raise ToolkitError(
                f"system.url must be an address that starts with http:// or https://, {_EXAMPLE}"
            )

        name = re.sub(r"[.:]", "_", host.replace("-", "__")).upper()
        # The two schemes never read the same variable, so a key for HTTPS is never sent unencrypted.
        if parts.scheme == "http":
            name += f"_{port}"
        elif port != _PORTS["https"]:
            name += f"_{port}_HTTPS"
        variable = f"CHAT_KEY_{name}"
        if (parts.scheme, host, port) == _OPENAI and not os.environ.get(variable, "").strip():
            variable = "OPENAI_API_KEY"
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return cls(f"{parts.scheme}://{parts.netloc.lower()}{path}", variable)

    def key(self) -> str:
        """The key, or an empty string if there is none."""
        key = os.environ.get(self.key_variable, "").strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise ToolkitError(
                f"{self.key_variable} holds a space or a character that is not ASCII; set it to the key alone"
            )
        return key

    def without_key(self, text: str) -> str:
        """Remove the key from text that will be stored."""
        key = self.key()
        return text.replace(key, f"[{self.key_variable}]") if len(key) >= _SHORTEST_SECRET else text

    def without_key_pieces(self, message: str) -> str:
        """Remove each word of a server's message that holds the key, or that shows its start or its end."""
        if not (key := self.key()):
            return message
        pieces = "|".join(re.escape(piece) for piece in (key[: 2 * _SHOWN_PIECE], key[-_SHOWN_PIECE:]))
        return " ".join(
            f"[{self.key_variable}]" if re.search(pieces, word) else word for word in message.split()
        )
