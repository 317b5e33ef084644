"""An order that a manager turned down, so that the review of a higher level has something to warn of."""

from governance.project.demo.company import Company

ORDER = 70


def play(company: Company) -> None:
    order = {
        "supplier": "Sample Snow Supply",
        "items": [{"product": "Snowshoes", "quantity": 120, "unit_price": 55}],
        "total": 6600,
    }
    with company.ago(days=9):
        with company.earlier(minutes=40):
            action = company.propose(
                "operations", "shop.reorder_stock", order, reason="Stock is below its minimum."
            )
        company.reject(action, "We are dropping this line, so let it sell out.")
