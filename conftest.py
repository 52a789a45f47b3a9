pytest_plugins = ["testkit.fixtures", "testkit.browser"]
