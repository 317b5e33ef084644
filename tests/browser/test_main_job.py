from playwright.sync_api import expect

from tests.support.company import HIGH


def test_an_approved_card_is_delivered_once(live, company, receiver, open_page):
    company.connect(receiver)
    company.apply(acts={"shop.refund": HIGH | {"connection": "hook"}})
    agent = live.agent(company.key)
    action = agent.post("/actions", json={"act": "shop.refund", "arguments": {"amount": 12}}).json()
    assert action["status"] == "held"

    page = open_page(action["url"], company.member("manager"))
    expect(page.locator("#card")).to_contain_text("12")
    assert receiver.deliveries == []
    page.locator("form[action$='/approve/'] button.primary").click()

    assert agent.get(f"/actions/{action['id']}", params={"wait": 60}).json()["status"] == "succeeded"
    assert [delivery.json["data"] for delivery in receiver.deliveries] == [{"amount": 12}]
