// Prints {"seconds": ...}, the best of several streamed calls.
const { Client } = require("./scorewire");
const synthetic = require("./synthetic");

const USAGE = "usage: node time.js ADDRESS QUERIES GALLERY | ADDRESS tracking FRAMES [FRAMES_PER_BATCH]";
const REPEATS = 7;

function retrievalJob(client, queries, gallery) {
  const arrays = synthetic.retrieval(queries, gallery);
  return () => client.retrieval(arrays, { top_k: [100], no_curves: true });
}

function trackingJob(client, frames, batchFrames) {
  const { predicted, truth } = synthetic.tracking(frames, 10);
  return async () => {
    const stream = await client.trackingStream();
    for (let frame = 0; frame < frames; frame += batchFrames) {
      const batch = (boxes) => boxes.subarray(4 * frame, 4 * (frame + batchFrames));
      await stream.update("sequence", batch(predicted), batch(truth));
    }
    await stream.finish();
  };
}

async function main(address, first, size, batchFrames = 16_384) {
  if (!(size > 0 && batchFrames > 0 && (first === "tracking" || first > 0))) throw new Error(USAGE);
  const client = new Client({ address });
  const job = first === "tracking" ? trackingJob(client, +size, +batchFrames) : retrievalJob(client, +first, +size);
  let seconds = Infinity;
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const started = performance.now();
    await job();
    seconds = Math.min(seconds, (performance.now() - started) / 1000);
  }
  client.close();
  console.log(JSON.stringify({ seconds }));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(`error: ${error.message}`);
  process.exit(2);
});
