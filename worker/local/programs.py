"""Find Java and Redis, and fetch Kafka."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from postwarden.models.errors import PostwardenError

log = logging.getLogger(__name__)

KAFKA_VERSION = "4.4.0"
_KAFKA = f"org.apache.kafka:kafka_2.13:{KAFKA_VERSION}+org.slf4j:slf4j-simple:1.7.36"  # Without a logger it is mute.
_OLDEST_JAVA = 25


def java() -> str:
    program = _find("java", f"openjdk-{_OLDEST_JAVA}-jre-headless")
    banner = subprocess.run([program, "-version"], capture_output=True, text=True, check=False).stderr
    if not (version := re.search(r'version "(\d+)', banner)) or int(version[1]) < _OLDEST_JAVA:
        raise PostwardenError(
            f"the local stack needs Java {_OLDEST_JAVA} or later, and {program} is not: "
            "install a newer one, or run `make setup` in a checkout"
        )
    return program


def redis_server() -> str:
    return _find("redis-server", "redis-server")


def kafka_class_path() -> str:
    jars = user_cache_path("postwarden", ensure_exists=True) / f"kafka-{KAFKA_VERSION}"
    if not jars.is_dir():
        _fetch_kafka(jars)
    return str(jars / "*")


def _find(program: str, package: str) -> str:
    # `make setup` puts conda-forge's builds here, where it has no right to install the system's.
    installed_by_setup = Path(sys.prefix, "programs", "bin")
    if not (found := shutil.which(program, path=os.pathsep.join([str(installed_by_setup), *os.get_exec_path()]))):
        raise PostwardenError(
            f"{program} is not installed: run `sudo apt-get install {package}`, or `make setup` in a checkout"
        )
    return found


def _fetch_kafka(jars: Path) -> None:
    import jgo

    log.info("Fetching Apache Kafka %s, once", KAFKA_VERSION)
    with tempfile.TemporaryDirectory(dir=jars.parent) as work:
        try:
            environment = jgo.build(_KAFKA, cache_dir=Path(work, "jgo"))
        except Exception as error:
            raise PostwardenError(
                f"can't fetch Kafka's Maven artifacts ({type(error).__name__}): check the network, and try again"
            ) from None
        gathered = Path(work, "jars")
        gathered.mkdir()
        for jar in environment.path.glob("*/*.jar"):
            shutil.copy(jar, gathered)
        # Renamed once whole, so a broken-off download is never taken for Kafka. Another stack may get there first.
        if not jars.is_dir():
            gathered.rename(jars)
