name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    # These runners have a Docker engine, so the tests take Kafka and Postgres from Testcontainers.
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Require the Docker engine
        run: docker info
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: scripts/compose-secrets
      - run: docker compose up --build --detach
      - name: A payment that is delivered three times is credited once
        run: |
          token=$(sed -n 's/^API_TOKEN=//p' .env)
          call() { curl -fsS --retry 30 --retry-delay 2 --retry-all-errors -H "Authorization: Bearer $token" "$@"; }
          call http://127.0.0.1:8000/readyz
          call -X PUT --json '{"amount": "19.99", "currency": "USD"}' http://127.0.0.1:8001/v1/orders/A-1
          docker compose exec -T ingress paidonce send shop --order A-1 --repeat 3
          for _ in $(seq 60); do
            call http://127.0.0.1:8001/v1/status | jq -e '.lag == 0' && break
            sleep 1
          done
          call http://127.0.0.1:8001/v1/accounts/sales | jq -e '.balances.USD == "19.99"'
      - if: failure()
        run: docker compose logs
