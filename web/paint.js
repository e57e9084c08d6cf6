// Paints a panel of the timeline, and its overview.
import {box, colour, write} from './canvas.js';
import {axisTime, count, roundTicks} from './format.js';
import {LANE, RULER, canFold} from './layout.js';

/** @typedef {import('./canvas.js').Pen} Pen */
/** @typedef {import('./panel.js').Panel} Panel */
/** @typedef {import('./events.js').Track} Track */
/** @typedef {import('./events.js').Pick} Pick */

const DIMMED = 0.38;

/** @param {Pen} pen @param {Panel} panel @param {number} width @param {number} height */
function paintRuler(pen, panel, width, height) {
  const {step, ticks} = roundTicks(panel.from, panel.to, (width - panel.gutter) / 100);
  box(pen, 'card', 0, 0, width, RULER);
  box(pen, 'line', 0, RULER - 1, width, 1);
  for (const time of ticks) {
    const x = Math.round(panel.xOf(time));
    const text = panel.inTicks ? count(time) : axisTime(time, step, Math.abs(panel.to));
    box(pen, 'line', x, 4, 1, RULER - 4);
    box(pen, 'grid', x, RULER, 1, height);
    if (x + 4 + pen.measureText(text).width < width) write(pen, 'muted', text, x + 4, RULER / 2);
  }
  if (panel.inTicks) write(pen, 'muted', 'ticks', 8, RULER / 2);
}

/**
 * Events narrower than a pixel share a column, which is as dark as they fill it.
 * @param {Pen} pen @param {Panel} panel @param {Track} track @param {number[]} lane @param {number} y
 */
function paintLane(pen, panel, track, lane, y) {
  const {start, end} = track;
  const {matches, gutter, from, to} = panel;
  const scale = panel.scale();
  const thin = {x: -1, filled: 0, index: 0, matched: false};
  const flush = () => {
    if (thin.x < 0) return;
    pen.globalAlpha = thin.matched ? 1 : (matches ? DIMMED : 1) * Math.min(0.55 + thin.filled, 1);
    box(pen, track.typeOf(thin.index).shade, thin.x, y, 1, LANE - 2);
  };
  for (let at = track.firstAfter(lane, from); at < lane.length && start[lane[at]] <= to; at++) {
    const index = lane[at];
    const left = gutter + (Math.max(start[index], from) - from) * scale;
    const width = gutter + (Math.min(end[index], to) - from) * scale - left;
    const matched = matches !== null && matches.has(track.typeOf(index));
    if (width < 1) {
      if (Math.floor(left) !== thin.x) {
        flush();
        Object.assign(thin, {x: Math.floor(left), filled: 0, index, matched});
      }
      if (matched) Object.assign(thin, {index, matched});
      thin.filled += width;
      continue;
    }
    pen.globalAlpha = matches && !matched && track.row.layer !== 'steps' ? DIMMED : 1;
    box(pen, track.typeOf(index).shade, left, y, width > 4 ? width - 1 : width, LANE - 2);
    if (width > 28) write(pen, 'on-event', track.labelOf(index), left + 4, y + LANE / 2 - 0.5, {room: width - 8});
  }
  flush();
  pen.globalAlpha = 1;
}

/** @param {Pen} pen @param {Panel} panel @param {Track} track @param {number} bottom @param {number} width */
function paintBins(pen, panel, track, bottom, width) {
  const {share, type} = track.profile(panel.from, panel.to, width - panel.gutter);
  pen.globalAlpha = panel.matches ? DIMMED : 0.6;
  share.forEach((full, column) => {
    const x = panel.gutter + column;
    const height = Math.max(Math.min(full, 1) * (LANE - 2), 1);
    if (!full || panel.hasDetail(panel.timeAt(x))) return;
    const shade = track.row.layer === 'work' ? track.types[type[column]].shade : 'call';
    box(pen, shade, x, bottom - height, 1, height);
  });
  pen.globalAlpha = 1;
}

/** @param {Pen} pen @param {Panel} panel @param {number} width @param {number} height */
function paintCoarseGround(pen, panel, width, height) {
  const stretches = panel.coarseStretches().map((times) => times.map((time) => panel.xOf(time)));
  pen.save();
  pen.beginPath();
  for (const [left, right] of stretches) pen.rect(left, RULER, right - left, height);
  pen.clip();
  pen.beginPath();
  for (let x = 0; stretches.length && x < width + height; x += 9) {
    pen.moveTo(x, 0);
    pen.lineTo(x - height, height);
  }
  pen.strokeStyle = colour('line');
  pen.stroke();
  pen.restore();
}

/** @param {Pen} pen @param {Panel} panel @param {import('./layout.js').Band} band @param {number} width */
function paintBand(pen, panel, band, width) {
  const {track} = band;
  const top = band.top - panel.scrolled();
  if (!track) {
    box(pen, 'well', 0, top + 1, width, band.height - 4);
    write(pen, 'ink', band.label, 8, top + band.height / 2 - 0.5, {room: width - 16});
    return;
  }
  const room = panel.gutter - 12;
  write(pen, 'muted', band.label, 8, top + LANE / 2, {room});
  if (canFold(track)) {
    const text = track.expanded ? '− fold' : `+ ${track.lanes.length - band.lanes} deeper`;
    write(pen, 'accent', text, 8, top + LANE * 1.5, {room});
  }
  const bottom = top + (track.row.layer === 'ranges' ? band.lanes : 1) * LANE - 2;
  if (track.binShare.length) paintBins(pen, panel, track, bottom, width);
  for (let i = 0; i < band.lanes; i++) paintLane(pen, panel, track, track.lanes[i], top + i * LANE);
}

/** @param {Pen} pen @param {Panel} panel @param {Pick} pick */
function paintOutline(pen, panel, pick) {
  const left = Math.max(panel.xOf(pick.track.start[pick.index]), 0);
  const right = Math.min(panel.xOf(pick.track.end[pick.index]), 1e5);
  if (right >= left) pen.strokeRect(left - 0.5, panel.yOf(pick) - 0.5, right - left + 1, LANE - 1);
}

/** @param {Pen} pen @param {Panel} panel @param {Pick} call @param {Pick} work */
function paintLaunch(pen, panel, call, work) {
  const [x0, x1] = [call, work].map(({track, index}) => panel.xOf(track.start[index]));
  const [y0, y1] = [panel.yOf(call), panel.yOf(work) + LANE - 2];
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.bezierCurveTo(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1 + 6);
  pen.stroke();
  pen.beginPath();
  pen.moveTo(x1, y1);
  pen.lineTo(x1 - 4, y1 + 7);
  pen.lineTo(x1 + 4, y1 + 7);
  pen.fill();
}

/** @param {Pen} pen @param {Panel} panel @param {number} width @param {number} height */
function paintMarks(pen, panel, width, height) {
  pen.beginPath();
  pen.rect(panel.gutter - 1, RULER, width, height);
  pen.clip();
  if (panel.marked) {
    const [left, right] = panel.marked.map((time) => Math.min(Math.max(panel.xOf(time), 0), width));
    box(pen, 'mark', left, RULER, right - left, height);
    for (const x of [left, right]) box(pen, 'accent', x - 0.5, RULER, 1, height);
  }
  pen.strokeStyle = pen.fillStyle = colour('ink');
  pen.lineWidth = 1.5;
  for (const focus of [panel.selected, panel.hovered]) {
    if (!focus) continue;
    paintOutline(pen, panel, focus.pick);
    for (const [call, work] of focus.launches) {
      paintOutline(pen, panel, call);
      paintLaunch(pen, panel, call, work);
    }
  }
}

/** @param {Pen} pen @param {Panel} panel @param {number} width @param {number} height */
export function paintPanel(pen, panel, width, height) {
  paintCoarseGround(pen, panel, width, height);
  for (const band of panel.bands) {
    const top = band.top - panel.scrolled();
    if (top < height && top + band.height > RULER) paintBand(pen, panel, band, width);
  }
  paintRuler(pen, panel, width, height);
  paintMarks(pen, panel, width, height);
}

/**
 * The busiest queue over all of the time.
 * @param {Pen} pen
 * @param {Panel} panel
 * @param {number} width
 * @param {number} height
 */
export function paintOverview(pen, panel, width, height) {
  const columns = width - panel.gutter;
  const xOf = (/** @type {number} */ time) =>
    panel.gutter + Math.min(Math.max((time - panel.start) / (panel.end - panel.start), 0), 1) * columns;
  write(pen, 'muted', 'overview', 8, height / 2, {room: panel.gutter - 12});
  panel.overview(columns).forEach((share, x) => {
    const full = Math.min(share, 1) * (height - 14);
    box(pen, 'call', panel.gutter + x, height - 7 - full, 1, full);
  });
  for (const [start, end] of panel.details || []) {
    box(pen, 'accent', xOf(start), height - 5, Math.max(xOf(end) - xOf(start), 2), 3);
  }
  const left = Math.min(xOf(panel.from), width - 3);
  const shown = Math.max(xOf(panel.to) - left, 3);
  box(pen, 'mark', left, 3, shown, height - 9);
  pen.strokeStyle = colour('ink');
  pen.strokeRect(left + 0.5, 3.5, shown - 1, height - 10);
}
