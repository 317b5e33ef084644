import click

from governance.project.database import database


@click.group()
def command() -> None:
    """Let a locked-out person back in."""


@command.command()
@click.argument("email")
@click.option(
    "--factors", "with_factors", is_flag=True, help="Also remove their authenticator app and passkeys."
)
def reset(email: str, with_factors: bool) -> None:
    """Print a link that sets a new password."""
    with database():
        from governance.accounts import factors, passwords
        from governance.accounts.models import User
        from governance.ledger.actors import COMMAND_LINE

        user = User.objects.filter(email=email.strip().lower()).first()
        if user is None:
            raise click.ClickException(f"Nobody has the address {email}.")
        if with_factors:
            factors.reset(user, actor=COMMAND_LINE)
        link = passwords.issue_reset_link(user, actor=COMMAND_LINE)
    click.echo(f"This link sets a new password. It works once, within a day:\n  {link}")
