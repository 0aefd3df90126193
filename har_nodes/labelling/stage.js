// Draws the server's sketches, fetched a few seconds at a time. Drag to look around; wheel to zoom.
import { request } from "./labels.js";

const KEPT = 12; // chunks
const PIVOT = 3.5; // metres from the camera
const STALE = 1; // seconds after which a frame is no longer shown

export class Stage {
  #chunks = new Map();
  #view = { yaw: 0, pitch: 0, zoom: 1 };

  constructor(canvas, chunkSeconds, changed) {
    Object.assign(this, { canvas, chunkSeconds, changed, complete: 0 });
    const look = (view) => { Object.assign(this.#view, view); changed(); };
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = ({ buttons, movementX, movementY }) => buttons && look({
      yaw: this.#view.yaw - movementX / 200,
      pitch: this.#view.pitch + movementY / 200,
    });
    canvas.onwheel = (event) => {
      event.preventDefault();
      look({ zoom: this.#view.zoom * (event.deltaY > 0 ? 0.9 : 1.1) });
    };
    canvas.ondblclick = () => look({ yaw: 0, pitch: 0, zoom: 1 });
    new ResizeObserver(changed).observe(canvas);
  }

  // The server has read `seconds` of the recording: forget what it could give only in part.
  loaded(seconds) {
    for (const [index, chunk] of this.#chunks) if (chunk.partial) this.#chunks.delete(index);
    this.complete = seconds;
  }

  // The time of the frame after (1) or before (-1) `time`.
  step(time, direction) {
    const times = [-1, 0, 1].flatMap((ahead) => this.#frames(time, ahead)).map((each) => each.time);
    const found = direction > 0 ? times.find((t) => t > time) : times.findLast((t) => t < time);
    return found ?? time + direction / 15;
  }

  // `tint(track)` gives a person's colour, or nothing to dim them.
  draw(time, tint) {
    const frame = this.#frames(time, 0).findLast((each) => each.time <= time);
    this.#frames(time, 1);
    if (!frame) return;
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    canvas.dataset.time = frame.time;
    const pen = canvas.getContext("2d");
    Object.assign(pen, { lineCap: "round", textAlign: "center" });
    for (const mark of time - frame.time < STALE ? frame.marks : []) {
      const points = mark.points.map((point) => this.#project(point));
      if (points.some((point) => !(point.scale > 0))) continue;
      const size = mark.size * points[0].scale, color = tint(mark.track);
      pen.globalAlpha = color ? 1 : 0.35;
      pen.strokeStyle = pen.fillStyle = color ?? mark.color;
      if (mark.kind === "text") {
        pen.font = `${15 * devicePixelRatio}px system-ui`;
        pen.fillText(mark.text, points[0].x, points[0].y);
        continue;
      }
      pen.lineWidth = size;
      pen.beginPath();
      points.forEach(({ x, y }, index) => {
        if (mark.kind === "dots" || index % 2 === 0) pen.moveTo(x, y);
        pen.lineTo(x + 0.01, y); // a line of no length would lose its round ends
      });
      pen.stroke();
    }
  }

  #frames(time, ahead) {
    const index = Math.floor(time / this.chunkSeconds) + ahead;
    if (index < 0) return [];
    if (!this.#chunks.has(index)) {
      const chunk = { frames: [], partial: (index + 1) * this.chunkSeconds > this.complete };
      this.#chunks.set(index, chunk);
      if (this.#chunks.size > KEPT) this.#chunks.delete(this.#chunks.keys().next().value);
      request(`sketches/${index}`).then((frames) => {
        chunk.frames = frames;
        this.changed();
      }, () => this.#chunks.delete(index));
    }
    return this.#chunks.get(index).frames;
  }

  #project([x, y, z]) {
    const { yaw, pitch, zoom } = this.#view, { width, height } = this.canvas;
    const turn = (a, b, angle) => [
      a * Math.cos(angle) - b * Math.sin(angle), a * Math.sin(angle) + b * Math.cos(angle),
    ];
    [x, z] = turn(x, z - PIVOT, -yaw);
    [y, z] = turn(y, z, pitch);
    const scale = zoom * 0.8 * Math.min(height, 0.75 * width) / (z + PIVOT);
    return { x: width / 2 + x * scale, y: height / 2 + y * scale, scale };
  }
}
