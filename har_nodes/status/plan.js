// Draws the cell from above, over a grid of metres.
import { clear, paint } from "./marks.js";

const MARGIN = 0.7; // metres
const FOLLOW = 2; // metres that the robot goes before the picture follows it

export class FloorPlan {
  // What is shown, in metres from the anchor. It only grows, so that the picture keeps still.
  #box = { left: -2, right: 2, bottom: -2, top: 2 };
  #anchor = [Infinity, Infinity];

  constructor(canvas) { this.canvas = canvas; }

  draw(marks) {
    const pen = clear(this.canvas), { width, height } = this.canvas, box = this.#box;
    if (!marks.length || !width) return;
    const robot = (marks.find((mark) => mark.layer === "robot") ?? marks.at(-1)).points[0];
    if (Math.hypot(robot[0] - this.#anchor[0], robot[1] - this.#anchor[1]) > FOLLOW) this.#anchor = robot;
    const [anchorX, anchorY] = this.#anchor;
    for (const [x, y] of marks.flatMap((mark) => mark.points)) {
      box.left = Math.min(box.left, x - anchorX - MARGIN);
      box.right = Math.max(box.right, x - anchorX + MARGIN);
      box.bottom = Math.min(box.bottom, y - anchorY - MARGIN);
      box.top = Math.max(box.top, y - anchorY + MARGIN);
    }
    const scale = Math.min(width / (box.right - box.left), height / (box.top - box.bottom));
    const left = anchorX + (box.left + box.right - width / scale) / 2;
    const top = anchorY + (box.bottom + box.top + height / scale) / 2;
    const project = ([x, y]) => ({ x: (x - left) * scale, y: (top - y) * scale, scale });

    const right = left + width / scale, bottom = top - height / scale, points = [];
    for (let x = Math.ceil(left); x < right; x++) points.push([x, bottom], [x, top]);
    for (let y = Math.ceil(bottom); y < top; y++) points.push([left, y], [right, y]);
    for (const mark of [{ kind: "lines", color: "#2a303a", size: 0, points }, ...marks]) paint(pen, mark, project);
  }
}
