# These start real Gitea and Buildbot, which `scripts/test real` installs.
add_python_tests(real)
