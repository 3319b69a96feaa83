"""Systems, known only through their manifests: the harness never imports one."""
