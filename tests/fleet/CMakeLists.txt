# These share the stand-in forge, and so are in Python too.
add_python_tests(fleet)
