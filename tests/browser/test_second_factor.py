from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.authenticator import code_at

CLICK_TWICE = "button => { button.click(); setTimeout(() => button.click(), 10); }"


def test_a_person_enrols_signs_in_and_makes_a_token(chromium, installation):
    def click_twice(button):
        """The second click comes while the first request is on its way."""
        before = len(posts)
        with page.expect_navigation():
            page.get_by_role("button", name=button, exact=True).evaluate(CLICK_TWICE)
        assert len(posts) == before + 1

    def enter(code, button):
        page.get_by_label("Code", exact=True).fill(code)
        click_twice(button)

    faults, posts = [], []
    with installation.serving() as server, chromium.new_context(base_url=server.url) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
        page.goto(server.link)
        page.locator("summary", has_text="owner").click()
        page.get_by_role("link", name="Second factor").click()
        key = page.locator("#key").inner_text()
        assert page.get_by_alt_text("QR code").evaluate("image => image.naturalWidth") > 100
        enter(code_at(key, datetime.now(UTC)), "Turn on")
        assert len(page.locator("#recovery-codes").inner_text().split()) == 10
        page.reload()
        expect(page.get_by_text("shown only once")).to_be_visible()

        context.clear_cookies()
        page.goto(installation.run("signin_link", "--base-url", server.url))
        page.goto("/admin/memory/token/add/")
        enter(code_at(key, datetime.now(UTC) + timedelta(seconds=30)), "Continue")
        page.get_by_label("Agent").fill("scout")
        page.get_by_label("Kind").select_option("bot")
        click_twice("Save")
        assert server.call("/trade/get_active", token=page.locator("#token").inner_text())[0] == 200
        page.reload()
        page.get_by_role("link", name="Back to the tokens").click()
        for _ in range(100):
            if page.locator("td.field-last_used_at").inner_text() != "-":
                break
            page.wait_for_timeout(100)
            page.reload()
        expect(page.locator("td.field-last_used_at")).to_contain_text([str(datetime.now(UTC).year)])
    assert faults == []
