// Streams a job of each kind to a server, prints their figures as JSON lines, and saves plots: node example.js [FOLDER]
const fs = require("node:fs");
const path = require("node:path");
const { Client } = require("./scorewire");
const synthetic = require("./synthetic");

const FRAMES = 600;
const BATCH_FRAMES = 200;

const print = (figures) => console.log(JSON.stringify(figures));

async function scoreRetrieval(client) {
  const showProgress = ({ done, total }) => console.error(`${done} of ${total} queries`);
  const arrays = synthetic.retrieval(500, 200_000);
  const result = await client.retrieval(arrays, { name: "64 bits", top_k: [5000] }, showProgress);
  print({ map: result.map, precision_at_k: result.precision_at_k, recall_at_k: result.recall_at_k });
  return result;
}

async function scoreTracking(client) {
  const sequences = { calm: synthetic.tracking(FRAMES, 5), shaky: synthetic.tracking(FRAMES, 25) };
  const show = ({ trackers: [{ frames, success_auc, precision_at_20 }] }) =>
    print({ frames, success_auc, precision_at_20 });
  const stream = await client.trackingStream({ protocol: "otb" });
  for (let frame = 0; frame < FRAMES; frame += BATCH_FRAMES) {
    if (frame) show(await stream.current());
    const batch = (boxes) => boxes.subarray(4 * frame, 4 * (frame + BATCH_FRAMES));
    for (const [name, { predicted, truth }] of Object.entries(sequences)) {
      await stream.update(name, batch(predicted), batch(truth), "ours");
    }
  }
  const result = await stream.finish();
  show(result);
  return result;
}

async function scoreMot(client) {
  const { truth, predicted } = synthetic.mot(FRAMES, 8);
  const show = ({ trackers: [{ frames, hota, mota, idf1, id_switches }] }) =>
    print({ frames, hota, mota, idf1, id_switches });
  const stream = await client.motStream({ protocol: "mot17" });
  await stream.addSequence("street", truth);
  for (const { frame, ids, boxes } of predicted) {
    await stream.update("street", frame, ids, boxes, "ours");
    if (frame === BATCH_FRAMES) show(await stream.current());
  }
  const result = await stream.finish();
  show(result);
  return result;
}

async function savePlots(client, request, folder) {
  fs.mkdirSync(folder, { recursive: true });
  for (const image of (await client.call("Plot", request)).images) {
    const file = path.join(folder, path.basename(image.file_name));
    fs.writeFileSync(file, image.data);
    console.error(`wrote ${file}`);
  }
}

async function main(folder = "plots") {
  const client = new Client();
  try {
    await savePlots(client, { retrieval: [await scoreRetrieval(client)], kinds: ["PLOT_KIND_PR_BY_RANK"] }, folder);
    await savePlots(client, { tracking: [await scoreTracking(client)], kinds: ["PLOT_KIND_SUCCESS"] }, folder);
    await savePlots(client, { mot: [await scoreMot(client)], kinds: ["PLOT_KIND_HOTA_BY_ALPHA"] }, folder);
  } finally {
    client.close();
  }
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(`error: ${error.message}`);
  process.exit(2);
});
