add_python_tests(http)
