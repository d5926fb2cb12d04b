// @supabase/stripe-sync-engine behind Fastify: one upsert for each event, and no call to Stripe.
const cluster = require("node:cluster");
const { StripeSync, runMigrations } = require("@supabase/stripe-sync-engine");
const { DATABASE_URL, SECRET, PORT, PROCESSES, POOL } = process.env;

function serve() {
  const sync = new StripeSync({
    poolConfig: { connectionString: DATABASE_URL, max: Number(POOL) },
    stripeSecretKey: "sk_test_unused",
    stripeWebhookSecret: SECRET,
    backfillRelatedEntities: false,
  });
  const app = require("fastify")();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, (_, raw, done) => done(null, raw));
  app.post("/webhooks/shop", async (request) => {
    await sync.processWebhook(request.body, request.headers["stripe-signature"]);
    return "ok";
  });
  app.listen({ host: "127.0.0.1", port: Number(PORT) });
}

async function main() {
  if (!cluster.isPrimary) return serve();
  await runMigrations({ databaseUrl: DATABASE_URL, schema: "stripe", logger: console });
  if (PROCESSES === "1") return serve();
  for (let started = 0; started < Number(PROCESSES); started++) cluster.fork();
}

main();
