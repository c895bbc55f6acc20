add_python_tests(layout)
