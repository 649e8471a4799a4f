"""The protocol's number codes, over a stream of bits that starts at the lowest."""

from __future__ import annotations


class ProtocolError(Exception):
    """The gateway sent something that can't be read."""


def unzigzag(v: int) -> int:
    return v // 2 if v % 2 == 0 else -(v + 1) // 2


class Reader:
    def __init__(self, data: bytes, protocol: int = 2) -> None:
        # The versions spell a change differently.
        self.protocol = protocol
        self._data = data
        self._at = 0

    def bits(self, n: int) -> int:
        start, end = self._at, self._at + n
        if end > 8 * len(self._data):
            raise ProtocolError("a message ends too soon")
        self._at = end
        chunk = int.from_bytes(self._data[start // 8 : (end + 7) // 8], "little")
        return (chunk >> start % 8) & ((1 << n) - 1)

    def at_end(self) -> bool:
        return self._at == 8 * len(self._data)

    def flag(self) -> bool:
        return self.bits(1) == 1

    def wide(self) -> int:
        return self.bits(self.bits(6))

    def golomb(self, k: int) -> int:
        n = k
        while not self.flag():
            n += 1
        return self.bits(n) + (1 << n) - (1 << k)

    def signed(self, k: int) -> int:
        return unzigzag(self.golomb(k))

    def rice(self, k: int) -> int:
        for high in range(4):
            if self.flag():
                return (high << k) + self.bits(k)
        return (4 << k) + self.golomb(k + 1)

    def align(self) -> None:
        self._at += -self._at % 8

    def text(self) -> str:
        return bytes(self.bits(8) for _ in range(self.golomb(3))).decode(errors="replace")

    def index(self, n: int) -> int:
        index = self.bits((n - 1).bit_length())
        if index >= n:
            raise ProtocolError(f"index {index} is not one of {n} things")
        return index

    def unwrap(self, n: int, limit: int) -> int:
        return limit - (limit - self.bits(n)) % (1 << n)


class Writer:
    def __init__(self) -> None:
        self._value = 0
        self._length = 0

    def finish(self) -> bytes:
        return self._value.to_bytes((self._length + 7) // 8, "little")

    def bits(self, n: int, value: int) -> None:
        if not 0 <= value < 1 << n:
            raise ValueError(f"{value} does not fit in {n} bits")
        self._value |= value << self._length
        self._length += n

    def flag(self, value: bool) -> None:
        self.bits(1, int(value))

    def wide(self, value: int) -> None:
        self.bits(6, value.bit_length())
        self.bits(value.bit_length(), value)

    def golomb(self, k: int, value: int) -> None:
        shifted = value + (1 << k)
        n = shifted.bit_length() - 1
        self.bits(n - k, 0)
        self.flag(True)
        self.bits(n, shifted - (1 << n))

    def signed(self, k: int, value: int) -> None:
        self.golomb(k, 2 * value if value >= 0 else -2 * value - 1)

    def rice(self, k: int, value: int) -> None:
        self.bits(min(4, value >> k), 0)
        if value >= 4 << k:
            self.golomb(k + 1, value - (4 << k))
        else:
            self.flag(True)
            self.bits(k, value % (1 << k))

    def text(self, value: str) -> None:
        data = value.encode()
        self.golomb(3, len(data))
        for byte in data:
            self.bits(8, byte)

    def index(self, n: int, value: int) -> None:
        self.bits((n - 1).bit_length(), value)
