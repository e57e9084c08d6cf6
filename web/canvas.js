// A canvas that is sharp, and is painted again when its size or the theme changes.
import {el} from './dom.js';

/** @typedef {CanvasRenderingContext2D} Pen */

/** @type {Map<string, string>} */
const themeColours = new Map();
/** @type {Surface[]} */
const surfaces = [];

/** @param {string} name of a variable in style.css */
export function colour(name) {
  const known = themeColours.get(name);
  if (known) return known;
  const value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  themeColours.set(name, value);
  return value;
}

export function repaintForTheme() {
  themeColours.clear();
  for (const surface of surfaces) surface.invalidate();
}

/**
 * One of several shades, always the same for a name.
 * @param {string} name
 * @param {number} shades
 */
export function shadeOf(name, shades) {
  let hash = 7;
  for (const c of name.replace(/\d+/g, '')) hash = (Math.imul(hash, 31) + c.charCodeAt(0)) >>> 0;
  return (Math.imul(hash, 0x9e3779b1) >>> 16) % shades;
}

export class Surface {
  /**
   * @param {string} kind its class, which gives it a height
   * @param {string} label for those who cannot see it
   * @param {(pen: Pen, width: number, height: number) => void} paint
   */
  constructor(kind, label, paint) {
    this.canvas = el('canvas', {class: kind, role: 'img', 'aria-label': label});
    this.paint = paint;
    this.pending = false;
    surfaces.push(this);
    new ResizeObserver(() => this.repaint()).observe(this.canvas);
  }

  invalidate() {
    if (!this.pending) requestAnimationFrame(() => this.repaint());
    this.pending = true;
  }

  repaint() {
    const {canvas} = this;
    const {clientWidth: width, clientHeight: height} = canvas;
    const pen = canvas.getContext('2d');
    this.pending = false;
    if (!pen || !width) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${colour('font')}`;
    pen.textBaseline = 'middle';
    this.paint(pen, width, height);
  }
}

/**
 * @param {Pen} pen @param {string} name a colour's
 * @param {number} x @param {number} y @param {number} width @param {number} height
 */
export function box(pen, name, x, y, width, height) {
  pen.fillStyle = colour(name);
  pen.fillRect(x, y, width, height);
}

/**
 * Text, cut to the room that there is.
 * @param {Pen} pen @param {string} name a colour's @param {string} text
 * @param {number} x @param {number} y @param {{room?: number, align?: CanvasTextAlign}} how
 */
export function write(pen, name, text, x, y, {room = Infinity, align = 'left'} = {}) {
  let shown = text.slice(0, 300);
  for (let width; (width = pen.measureText(shown).width) > room;) {
    const length = Math.min(Math.floor((shown.length * room) / width) - 1, shown.length - 2);
    if (length < 2) return;
    shown = `${text.slice(0, length)}…`;
  }
  pen.fillStyle = colour(name);
  pen.textAlign = align;
  pen.fillText(shown, x, y);
}
