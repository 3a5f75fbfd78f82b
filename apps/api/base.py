"""What the API's views share."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.accounts.permissions import signed_in
from apps.studies.access import Access, open_study


class StudyView(APIView):
    """A view under studies/{study_id}/, whose handlers find the caller's standing in `self.access`."""

    access: Access

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.access = open_study(signed_in(request), kwargs["study_id"])


class Unknown(APIView):
    """Any other URL under the API's root."""

    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        slash = "" if request.path.endswith("/") else " Every URL ends with a slash."
        raise NotFound(f"The API has no such URL.{slash} They are all listed at {reverse('api-docs')}.")


def valid(serializer: type[serializers.Serializer], request: Request, **options: Any) -> dict[str, Any]:
    """The body's fields. One that isn't known is refused: a misspelt `dry_run` must not write."""
    body = serializer(data=request.data, **options)
    if unknown := [name for name in request.data if name not in body.fields]:
        raise serializers.ValidationError(
            dict.fromkeys(unknown, f"There is no such field. Use: {', '.join(body.fields)}.")
        )
    body.is_valid(raise_exception=True)
    return dict(body.validated_data)


def known_filters(request: Request, *names: str, noun: str = "filter") -> None:
    """Refuse any other: a misspelt one would give the whole list, or a default's answer, as if it had been heeded."""
    if unknown := [name for name in request.query_params if name not in (*names, "format")]:
        raise serializers.ValidationError(dict.fromkeys(unknown, f"There is no such {noun}. Use: {', '.join(names)}."))


class ProblemSerializer(serializers.Serializer):
    row = serializers.IntegerField(allow_null=True, help_text="As the sender sees it: from 1 in a JSON body.")
    column = serializers.CharField(allow_null=True)
    value = serializers.CharField(allow_null=True, allow_blank=True)
    message = serializers.CharField()


class RefusalSerializer(serializers.Serializer):
    errors = ProblemSerializer(many=True)  # type: ignore[assignment]


class CountsSerializer(serializers.Serializer):
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    withdrawn = serializers.IntegerField()
    skipped = serializers.IntegerField()
    needs_reason = serializers.BooleanField(help_text="Whether it corrects or withdraws stored rows.")


class WrittenSerializer(CountsSerializer):
    version = serializers.IntegerField(help_text="The study's version after this write.")


def answers(body: Any, status: int = 200) -> dict[Any, Any]:
    return {status: body, "4XX": RefusalSerializer}


def page_of(name: str, row: type[serializers.Serializer], **more: serializers.Field) -> serializers.Serializer:
    fields = {**more, "next": serializers.CharField(allow_null=True), "results": row(many=True)}
    return inline_serializer(f"{name}Page", fields)
