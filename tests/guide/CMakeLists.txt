add_python_tests(guide)
