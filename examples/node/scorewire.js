// A scorewire client, from the .proto files alone. Messages are plain objects with the proto field names.
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const grpc = require("@grpc/grpc-js");
const protoLoader = require("@grpc/proto-loader");

const PART_BYTES = 1 << 20;
const { EvaluationService } = grpc.loadPackageDefinition(
  protoLoader.loadSync("scorewire/v1/evaluation.proto", {
    includeDirs: [path.join(__dirname, "../../protos")],
    keepCase: true,
    longs: Number,
    enums: String,
    defaults: true,
  }),
).scorewire.v1;

// Typed arrays have the machine's byte order, which on x86 and Arm is the wire's.
const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

/** Codes from a Uint8Array with ceil(bits / 8) bytes a row, highest bit first. */
function packedCodes(array, bits) {
  const rows = array.length / Math.ceil(bits / 8);
  return { rows, bits, encoding: "CODE_ENCODING_PACKED_MSB_FIRST", data: bytesOf(array) };
}

/** Labels from an Int32Array of class ids. */
const classLabels = (array) => ({ rows: array.length, encoding: "LABEL_ENCODING_CLASS_INT32", data: bytesOf(array) });

/** Boxes from a Float64Array with left, top, width and height for each frame. They are copied. */
function boxes(array) {
  return { rows: array.length / 4, encoding: "BOX_ENCODING_FLOAT64", data: Buffer.from(bytesOf(array)) };
}

/** The message MotRows, from Int32Arrays of frames and ids and a Float64Array of boxes. They are copied. */
function motRows({ boxes: numbers, ...columns }) {
  const column = (array) => ({ data: Buffer.from(bytesOf(array)) });
  const entries = Object.entries(columns).map(([name, array]) => [name, column(array)]);
  return { boxes: boxes(numbers), ...Object.fromEntries(entries) };
}

function* inParts(array) {
  const rowBytes = array.data.length / array.rows;
  const step = Math.ceil(PART_BYTES / rowBytes);
  for (let row = 0; row < array.rows; row += step) {
    const rows = Math.min(step, array.rows - row);
    yield { ...array, rows, data: array.data.subarray(row * rowBytes, (row + rows) * rowBytes) };
  }
}

function isLoopback(address) {
  const host = address.replace(/:\d+$/, "");
  return host === "localhost" || host === "[::1]" || (net.isIPv4(host) && host.startsWith("127."));
}

/** One bidirectional call. A refusal is thrown by the next `send` or `receive`, with the gRPC `code` and `details`. */
class Exchange {
  #call;
  #responses;
  #error;

  /** `hint` is added to the error of a connection that the server drops. */
  constructor(call, hint) {
    this.#call = call;
    this.#responses = call[Symbol.asyncIterator]();
    // A refusal may come while nothing waits for it.
    call.prependListener("error", (error) => {
      if (error.code === grpc.status.UNAVAILABLE && !/ECONNREFUSED/.test(error.message)) error.message += hint;
      this.#error = error;
    });
  }

  /** Waits while the server is behind, so that memory stays bounded. */
  async send(message) {
    if (this.#error) throw this.#error;
    if (!this.#call.write(message)) await once(this.#call, "drain");
  }

  /** The next whole message. One that comes in chunks is joined, and given to `parse`. */
  async receive(parse) {
    const pieces = [];
    for (;;) {
      const { value, done } = await this.#responses.next();
      if (done) throw this.#error ?? new Error("the call ended without an answer");
      if (!value.chunk) return value;
      pieces.push(value.chunk.data);
      if (value.chunk.total_bytes === undefined) continue;
      const whole = Buffer.concat(pieces);
      if (whole.length !== value.chunk.total_bytes) throw new Error("a chunked answer is incomplete");
      return parse(whole);
    }
  }

  end() {
    this.#call.end();
  }

  cancel() {
    this.#call.cancel();
  }
}

/** What the streams of both kinds of tracking share. */
class FrameStream {
  #exchange;
  #parse;

  constructor(exchange, method) {
    this.#exchange = exchange;
    this.#parse = EvaluationService.service[method].responseDeserialize;
  }

  /** The scores of the frames so far. */
  async current() {
    await this.#exchange.send({ running: {} });
    return (await this.#exchange.receive(this.#parse)).running;
  }

  /** Gives up: the server keeps nothing. */
  cancel() {
    this.#exchange.cancel();
  }

  sendFrames(frames) {
    return this.#exchange.send({ frames });
  }

  async commit(totals) {
    await this.#exchange.send({ commit: totals });
    this.#exchange.end();
    return (await this.#exchange.receive(this.#parse)).result;
  }
}

class TrackingStream extends FrameStream {
  #framesSent = new Map();
  #rows = 0;

  /** The next frames of a sequence, up to about 1 MiB, as Float64Arrays. Sequences and trackers may interleave. */
  async update(sequence, predicted, truth, tracker = "") {
    const key = JSON.stringify([tracker, sequence]);
    const first_frame = this.#framesSent.get(key) ?? 0;
    const batch = { tracker, sequence, first_frame, predicted: boxes(predicted), truth: boxes(truth) };
    this.#framesSent.set(key, first_frame + batch.predicted.rows);
    this.#rows += batch.predicted.rows;
    await this.sendFrames({ batches: [batch] });
  }

  finish() {
    return this.commit({ predicted_rows: this.#rows });
  }
}

class MotStream extends FrameStream {
  #totals = { predicted_rows: 0, truth_rows: 0 };

  /** A sequence's truth as {frames, ids, boxes}, before its first update. Call it again for each MiB of more. */
  async addSequence(name, truth) {
    this.#totals.truth_rows += truth.ids.length;
    await this.sendFrames({ sequences: [{ name, rows: motRows(truth) }] });
  }

  /** One frame's ids (an Int32Array) and boxes (a Float64Array). Frames count from 1, and must rise. */
  async update(sequence, frame, ids, boxes, tracker = "") {
    const rows = motRows({ frames: new Int32Array(ids.length).fill(frame), ids, boxes });
    this.#totals.predicted_rows += ids.length;
    await this.sendFrames({ batches: [{ tracker, sequence, rows, last_frame: frame }] });
  }

  finish() {
    return this.commit(this.#totals);
  }
}

class Client {
  #stub;
  #hint;
  #metadata = new grpc.Metadata();

  /** Beyond loopback it always uses TLS, so a token never travels in clear. `ca` names a certificate to trust. */
  constructor({
    address = process.env.SCOREWIRE_SERVER || "127.0.0.1:50051",
    token = process.env.SCOREWIRE_TOKEN,
    ca = process.env.SCOREWIRE_CA,
  } = {}) {
    const isLocal = isLoopback(address);
    const isPlain = isLocal && !ca;
    const { createInsecure, createSsl } = grpc.credentials;
    const credentials = isPlain ? createInsecure() : createSsl(ca ? fs.readFileSync(ca) : null);
    this.#hint = ca ? "" : " (if the server uses TLS with its own certificate, name that file in SCOREWIRE_CA)";
    this.#stub = new EvaluationService(address, credentials, { "grpc.enable_http_proxy": isLocal ? 0 : 1 });
    if (token) this.#metadata.set("authorization", `Bearer ${token.trim()}`);
  }

  /** `arrays` has the fields of RetrievalArrays, as bytes. `onProgress` gets {done, total} during a long job. */
  async retrieval(arrays, options = {}, onProgress = () => {}) {
    const exchange = this.#open("StreamRetrieval");
    await exchange.send({ options });
    for (const [name, array] of Object.entries(arrays)) {
      for (const part of inParts(array)) await exchange.send({ arrays: { [name]: part } });
    }
    const gallery_rows = (arrays.gallery_codes ?? arrays.gallery_labels)?.rows;
    await exchange.send({ commit: { query_rows: arrays.query_codes.rows, gallery_rows } });
    exchange.end();
    for (;;) {
      const response = await exchange.receive(EvaluationService.service.StreamRetrieval.responseDeserialize);
      if (response.result) return response.result;
      onProgress(response.progress);
    }
  }

  async trackingStream(options = {}) {
    const exchange = this.#open("StreamTracking");
    await exchange.send({ options });
    return new TrackingStream(exchange, "StreamTracking");
  }

  async motStream(options = {}) {
    const exchange = this.#open("StreamMot");
    await exchange.send({ options });
    return new MotStream(exchange, "StreamMot");
  }

  /** Any unary call of the service, such as "Plot" or "Compare", whatever the size of its request and answer. */
  async call(method, request = {}) {
    const { requestSerialize, responseDeserialize } = EvaluationService.service[method];
    const data = requestSerialize(request);
    const exchange = this.#open("CallInChunks");
    let start = 0;
    for (; start + PART_BYTES < data.length; start += PART_BYTES) {
      await exchange.send({ method, chunk: { data: data.subarray(start, start + PART_BYTES) } });
    }
    await exchange.send({ method, chunk: { data: data.subarray(start), total_bytes: data.length } });
    exchange.end();
    return exchange.receive(responseDeserialize);
  }

  close() {
    this.#stub.close();
  }

  #open(method) {
    return new Exchange(this.#stub[method](this.#metadata), this.#hint);
  }
}

module.exports = { Client, classLabels, isLoopback, packedCodes };
