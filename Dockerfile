FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY pyproject.toml uv.lock README.md ./
COPY apps apps
COPY metrics_portal metrics_portal
COPY static static
COPY templates templates
ENV UV_PROJECT_ENVIRONMENT=/opt/portal
RUN uv sync --frozen --no-editable --compile-bytecode

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home portal
COPY --from=build /opt/portal /opt/portal
ENV PATH=/opt/portal/bin:$PATH
USER 10001:10001
ENV PORTAL_DATA_DIR=/tmp/portal
ENV PORTAL_LISTEN=0.0.0.0:8000
EXPOSE 8000
CMD ["metrics-portal", "web"]
