// Generated input, the same on every run.
const { classLabels, packedCodes } = require("./scorewire");

const CLASSES = 10;
const CODE_BYTES = 8;

/** xorshift32, because Math.random takes no seed. */
function generator(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** 64-bit codes in 10 classes: each is its class's centre with a quarter of the bits flipped. */
function retrieval(queries, gallery) {
  const random = generator(1);
  const byte = () => Math.floor(random() * 256);
  const centres = Uint8Array.from({ length: CLASSES * CODE_BYTES }, byte);
  const side = (rows) => {
    const labels = Int32Array.from({ length: rows }, () => random() * CLASSES);
    const centre = (at) => centres[labels[Math.floor(at / CODE_BYTES)] * CODE_BYTES + (at % CODE_BYTES)];
    const codes = new Uint8Array(rows * CODE_BYTES).map((_, at) => centre(at) ^ (byte() & byte()));
    return [packedCodes(codes, 8 * CODE_BYTES), classLabels(labels)];
  };
  const [query_codes, query_labels] = side(queries);
  const [gallery_codes, gallery_labels] = side(gallery);
  return { query_codes, query_labels, gallery_codes, gallery_labels };
}

/** A target that circles, and a tracker whose numbers are up to `noise` pixels off. */
function tracking(frames, noise) {
  const random = generator(2);
  const truth = new Float64Array(4 * frames);
  for (let frame = 0; frame < frames; frame++) {
    truth.set([300 + 100 * Math.cos(frame / 50), 200 + 100 * Math.sin(frame / 50), 60, 80], 4 * frame);
  }
  return { truth, predicted: truth.map((value) => value + noise * (2 * random() - 1)) };
}

/** People who walk side by side, and for each frame a tracker's ids and boxes. It loses an id now and then. */
function mot(frames, people) {
  const random = generator(3);
  const rows = frames * people;
  const truth = { frames: new Int32Array(rows), ids: new Int32Array(rows), boxes: new Float64Array(4 * rows) };
  for (let row = 0; row < rows; row++) {
    const [frame, person] = [Math.floor(row / people) + 1, row % people];
    [truth.frames[row], truth.ids[row]] = [frame, person];
    truth.boxes.set([50 * person + frame, 200, 60, 150], 4 * row);
  }
  let ids = truth.ids.slice(0, people);
  const predicted = Array.from({ length: frames }, (_, at) => {
    ids = ids.map((id) => (random() < 0.005 ? id + people : id));
    const boxes = truth.boxes.subarray(4 * people * at, 4 * people * (at + 1));
    return { frame: at + 1, ids, boxes: boxes.map((value) => value + 12 * (2 * random() - 1)) };
  });
  return { truth, predicted };
}

module.exports = { mot, retrieval, tracking };
