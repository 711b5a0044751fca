def test_behind_tls_djangos_deployment_check_is_clean(installation):
    installation.environment |= {"TRADEMEMORY_BEHIND_PROXY": "1", "TRADEMEMORY_ALLOWED_HOSTS": "memory.example.com"}
    installation.run("check", "--deploy", "--fail-level", "WARNING")
    with installation.serving() as server:
        host = {"Host": "memory.example.com"}
        status, headers, _ = server.send("/signin/", headers=host)
        assert (status, headers["Location"]) == (301, "https://memory.example.com/signin/")
        status, headers, _ = server.send("/signin/", headers=host | {"X-Forwarded-Proto": "https"})
        assert (status, headers["Strict-Transport-Security"]) == (200, "max-age=31536000")
        assert "Secure" in headers["Set-Cookie"]
        assert server.call("/health")[0] == 200
        assert server.call("/ready")[0] == 200
