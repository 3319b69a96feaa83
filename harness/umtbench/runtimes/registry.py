"""The runtimes that `runtime=` accepts. To add one, subclass `interface.Runtime` and add a line here."""

# Each class is named as text, so that its module and libraries are imported only by a run that uses it.
RUNTIMES = {
    "local": "umtbench.runtimes.local.runtime:LocalRuntime",
    "docker": "umtbench.runtimes.docker.runtime:DockerRuntime",
    "apptainer": "umtbench.runtimes.apptainer.runtime:ApptainerRuntime",
}
