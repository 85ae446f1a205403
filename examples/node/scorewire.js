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

  constructor(call) {
    this.#call = call;
    this.#responses = call[Symbol.asyncIterator]();
    call.on("error", (error) => (this.#error = error)); // a refusal may come while nothing waits for it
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

class TrackingStream {
  #exchange;
  #framesSent = new Map();
  #rows = 0;

  constructor(exchange) {
    this.#exchange = exchange;
  }

  /** The next frames of a sequence, up to about 1 MiB, as Float64Arrays. Sequences and trackers may interleave. */
  async update(sequence, predicted, truth, tracker = "") {
    const key = JSON.stringify([tracker, sequence]);
    const first_frame = this.#framesSent.get(key) ?? 0;
    const batch = { tracker, sequence, first_frame, predicted: boxes(predicted), truth: boxes(truth) };
    this.#framesSent.set(key, first_frame + batch.predicted.rows);
    this.#rows += batch.predicted.rows;
    await this.#exchange.send({ frames: { batches: [batch] } });
  }

  /** The scores of the frames so far. */
  async current() {
    await this.#exchange.send({ running: {} });
    return (await this.#receive()).running;
  }

  async finish() {
    await this.#exchange.send({ commit: { predicted_rows: this.#rows } });
    this.#exchange.end();
    return (await this.#receive()).result;
  }

  /** Gives up: the server keeps nothing. */
  cancel() {
    this.#exchange.cancel();
  }

  #receive() {
    return this.#exchange.receive(EvaluationService.service.StreamTracking.responseDeserialize);
  }
}

class Client {
  #stub;
  #metadata = new grpc.Metadata();

  /** Beyond loopback it always uses TLS, so a token never travels in clear. `ca` names a certificate to trust. */
  constructor({
    address = process.env.SCOREWIRE_SERVER || "127.0.0.1:50051",
    token = process.env.SCOREWIRE_TOKEN,
    ca = process.env.SCOREWIRE_CA,
  } = {}) {
    const isLocal = isLoopback(address);
    const credentials =
      isLocal && !ca ? grpc.credentials.createInsecure() : grpc.credentials.createSsl(ca ? fs.readFileSync(ca) : null);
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
    return new TrackingStream(exchange);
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
    return new Exchange(this.#stub[method](this.#metadata));
  }
}

module.exports = { Client, classLabels, isLoopback, packedCodes };
