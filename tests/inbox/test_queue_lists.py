def test_pages(company):
    action = company.propose()
    client = company.client("manager")
    for path in (
        "",
        "decided/",
        "expired/",
        "unsettled/",
        "refused/",
        "updates/?overview",
        "counts/",
        f"{action.pk}/",
        "?q=a+b&agent=bot",
    ):
        assert client.get(f"{company.root}inbox/{path}").status_code == 200
    assert str(action.pk) in client.get(f"{company.root}inbox/").text
