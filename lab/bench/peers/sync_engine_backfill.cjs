// @supabase/stripe-sync-engine's backfill of the objects that make up payments, and nothing else.
const { setTimeout: sleep } = require("node:timers/promises");
const Stripe = require("stripe");
const { StripeSync, runMigrations } = require("@supabase/stripe-sync-engine");
const { DATABASE_URL, STRIPE_PORT } = process.env;

// Left to itself it stops at the first 429, which a fast machine reaches.
function patientClient() {
  const client = Stripe.createNodeHttpClient();
  const send = client.makeRequest.bind(client);
  client.makeRequest = async (...request) => {
    for (let tries = 1; ; tries++) {
      const response = await send(...request);
      if (response.getStatusCode() !== 429 || tries === 100) return response;
      await response.toJSON();
      await sleep(20);
    }
  };
  return client;
}

async function main() {
  if (process.argv[2] === "migrate") {
    return runMigrations({ databaseUrl: DATABASE_URL, schema: "stripe" });
  }
  const sync = new StripeSync({
    poolConfig: { connectionString: DATABASE_URL, max: 10 },
    stripeSecretKey: "sk_test_unused",
    stripeWebhookSecret: "whsec_unused",
    backfillRelatedEntities: false,
  });
  // It has no setting for the API's address.
  sync.stripe = new Stripe("sk_test_bench", {
    host: "127.0.0.1",
    port: STRIPE_PORT,
    protocol: "http",
    httpClient: patientClient(),
  });
  for (const object of ["charge", "payment_intent", "refund", "dispute"]) {
    await sync.syncBackfill({ object });
  }
  await sync.close();
}

main();
