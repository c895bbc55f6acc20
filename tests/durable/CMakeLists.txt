add_python_tests(durable)
