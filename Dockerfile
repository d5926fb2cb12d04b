# One image for every role: `docker run IMAGE ingress`, `process`, `relay`, `api` or `migrate`.

# The full image has a compiler, for platforms on which a dependency has no wheel.
FROM python:3.11-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/paidonce \
    && /opt/paidonce/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --no-create-home --home-dir /tmp paidonce && mkdir /etc/paidonce
COPY --from=build /opt/paidonce /opt/paidonce
# Whoever runs the container chooses which of its ports to publish, and where.
ENV PATH=/opt/paidonce/bin:$PATH \
    PAIDONCE_DIR=/etc/paidonce \
    PAIDONCE_API__HOST=0.0.0.0
USER 10001:10001
WORKDIR /etc/paidonce
EXPOSE 8000 8001
ENTRYPOINT ["paidonce"]
CMD ["--help"]
