from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from apps.accounts.models import User
from apps.demo import cast


@login_not_required
@require_POST
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.POST.get("as") not in cast.VISITORS:
        raise Http404
    login(request, get_object_or_404(User, email=cast.email(request.POST["as"]), is_active=True))
    return redirect("portfolio")
