"""The commands of the Java programs that read and write the peers' formats. Run it to install them."""

from canal_tools import SERVER_VERSION
from java_tools import java_program


def flink_readers() -> list[str]:
    parts = ("json", "table-common", "table-runtime")
    return java_program("FlinkReaders", *(f"org.apache.flink:flink-{part}:2.2.1" for part in parts))


def flat_messages() -> list[str]:
    parts = ("connector.core", "canal.client", "canal.protocol")
    return java_program("FlatMessages", *(f"com.alibaba.otter:{part}:{SERVER_VERSION}" for part in parts))


if __name__ == "__main__":
    flink_readers()
    flat_messages()
