"""A program that removes a run's containers when its standard input closes, as when the harness dies."""

import sys

from umtbench.runtimes.docker.cleanup import RUN, remove
from umtbench.runtimes.docker.engine import connect

if __name__ == "__main__":
    sys.stdin.read()
    client = connect()
    for container in client.api.containers(all=True, filters={"label": f"{RUN}={sys.argv[1]}"}):
        remove(client, container["Id"])
