"""The account with which a new user can try the sample as an annotator."""

from django.contrib.auth.hashers import make_password

from plothole.accounts.models import User

USERNAME = "sample-annotator"


def add_sample_annotator() -> None:
    User.objects.get_or_create(username=USERNAME, defaults={"is_annotator": True, "password": make_password(None)})


def sample_annotator() -> User | None:
    """Only while the account can reach nothing but the sample, since its link is printed at every start."""
    no_other_role = User.objects.filter(is_admin=False, is_researcher=False, study_roles=None)
    user = no_other_role.filter(username=USERNAME, is_active=True).first()
    return user if user and not user.raters.filter(study__is_sample=False).exists() else None
