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

module.exports = { retrieval, tracking };
