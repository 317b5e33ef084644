"""A few proposals that nobody reached in time."""

from governance.actions import moves
from governance.project.demo.company import Company

ORDER = 60
DEALS = {12: "Sample Rowing Club regatta", 10: "Sample Choir weekend", 4: "Sample Library picnic"}


def play(company: Company) -> None:
    for days, deal in DEALS.items():
        with company.ago(days=days):
            with company.earlier(hours=4, seconds=5):
                arguments = {"deal": deal, "stage": "Negotiation"}
                action = company.propose("sales", "crm.advance_deal", arguments, expires_in=4 * 3600)
            moves.up_to_date(action)
