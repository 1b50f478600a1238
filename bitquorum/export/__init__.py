"""The files that go with `core.v`: `core.json`, `core.h`, a plain bench, the datasheet and FuseSoC's description."""
