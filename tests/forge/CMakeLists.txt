# These are in Python, like the stand-in forges that they steer.
add_python_tests(forge)
