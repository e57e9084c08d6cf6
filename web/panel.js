// The tracks of one source that share a clock, under one axis.
import {Surface} from './canvas.js';
import {el, tipContent} from './dom.js';
import {launchOf, lengthOf, workOf} from './events.js';
import {count, duration, figure, percent} from './format.js';
import {attachGestures} from './gestures.js';
import {LANE, RULER, canFold, layOut} from './layout.js';
import {paintOverview, paintPanel} from './paint.js';

/** @typedef {import('./events.js').Track} Track */
/** @typedef {import('./events.js').Pick} Pick */
/** @typedef {{pick: Pick, launches: [Pick, Pick][]}} Focus  An event, and its (call, work) pairs. */

const SHORTEST_VIEW = 20;
const MOST_LINES = 200;

/** @param {import('./data.js').Row[]} places @returns {number[][]} in order, and apart */
function detailsOf(places) {
  /** @type {number[][]} */
  const merged = [];
  for (const place of [...places].sort((a, b) => a.detail_start - b.detail_start)) {
    const last = merged[merged.length - 1];
    if (last && place.detail_start <= last[1]) last[1] = Math.max(last[1], place.detail_end);
    else merged.push([place.detail_start, place.detail_end]);
  }
  return merged;
}

export class Panel {
  /** @param {Track[]} sourceTracks @param {number} clock @param {import('./data.js').Row[]} places */
  constructor(sourceTracks, clock, places) {
    this.sourceTracks = sourceTracks;
    this.tracks = sourceTracks.filter(({row}) => row.clock === clock);
    this.inTicks = this.tracks[0].row.unit === 'ticks';
    this.start = this.tracks.reduce((least, {row}) => Math.min(least, row.start), Infinity);
    this.end = this.tracks.reduce((most, {row}) => Math.max(most, row.end), this.start + SHORTEST_VIEW);
    this.from = this.start;
    this.to = this.end;
    /** The stretches that have every event; null where all of it does. */
    this.details = this.tracks.some(({row}) => row.kept < row.count) ? detailsOf(places) : null;
    /** @type {Focus|null} */
    this.selected = null;
    /** @type {Focus|null} */
    this.hovered = null;
    /** @type {number[]|null} */
    this.marked = null;
    /**
     * What a search found.
     * @type {Set<import('./events.js').EventType>|null}
     */
    this.matches = null;
    /** @type {import('./layout.js').Band[]} */
    this.bands = [];
    this.busy = new Float32Array(0);
    this.gutter = innerWidth < 640 ? 72 : 128;

    this.surface = new Surface('tracks', 'Timeline', (pen, w, h) => paintPanel(pen, this, w, h));
    this.overviewSurface = new Surface('overview', 'Overview', (pen, w, h) => paintOverview(pen, this, w, h));
    this.content = el('div', {}, this.surface.canvas);
    this.scroller = el('div', {class: 'scroller', tabindex: 0}, this.content);
    this.status = el('p', {class: 'status'});
    this.chosen = el('div', {class: 'chosen', 'aria-live': 'polite'});
    this.element = el('div', {}, this.overviewSurface.canvas, this.scroller, this.status, this.chosen);
    this.arrange();
    attachGestures(this);
  }

  arrange() {
    this.bands = layOut(this.tracks);
    const last = this.bands[this.bands.length - 1];
    this.element.style.setProperty('--content', `${last.top + last.height + 4}px`);
    this.surface.invalidate();
  }

  /** Pixels to a unit of time. */
  scale() {
    return (this.surface.canvas.clientWidth - this.gutter) / (this.to - this.from);
  }

  scrolled() {
    return this.scroller.scrollTop;
  }

  /** @param {number} time */
  xOf(time) {
    return this.gutter + (time - this.from) * this.scale();
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (x - this.gutter) / this.scale();
  }

  /** @param {Pick} pick */
  yOf({track, index}) {
    const band = this.bands.find((each) => each.track === track);
    return band ? band.top + Math.min(track.lane[index], band.lanes - 1) * LANE - this.scrolled() : 0;
  }

  /** @param {number} time */
  hasDetail(time) {
    return !this.details || this.details.some(([start, end]) => time >= start && time <= end);
  }

  /** The parts of the view that lack some events. */
  coarseStretches() {
    const edges = this.details ? [this.start, ...this.details.flat(), this.end] : [];
    return edges.flatMap((edge, i) => (i % 2 ? [] : [[Math.max(edge, this.from), Math.min(edges[i + 1], this.to)]]))
      .filter(([start, end]) => start < end);
  }

  /** @param {number} columns */
  overview(columns) {
    if (this.busy.length === columns) return this.busy;
    const queues = this.tracks.filter(({row}) => row.layer === 'work');
    this.busy = new Float32Array(columns);
    for (const track of queues.length ? queues : this.tracks) {
      track.profile(this.start, this.end, columns).share.forEach((share, x) => {
        this.busy[x] = Math.max(this.busy[x], share);
      });
    }
    return this.busy;
  }

  /** @param {number} length */
  lengthText(length) {
    return this.inTicks ? `${count(Math.round(length))} ticks` : duration(Math.round(length));
  }

  /** @param {number} time */
  timeText(time) {
    return this.inTicks ? `tick ${count(Math.round(time))}` : figure(time, 'timestamp');
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const length = Math.min(Math.max(to - from, SHORTEST_VIEW), this.end - this.start);
    this.from = Math.min(Math.max((from + to - length) / 2, this.start), this.end - length);
    this.to = this.from + length;
    const closeUp = this.inTicks ? '' : ' For all of them, make a report with --steps, or --from and --to.';
    this.status.textContent = `${this.lengthText(length)} from ${this.timeText(this.from)}. ${
      this.coarseStretches().length
        ? `Hatched time is coarse: it has the longest events, and how busy each track was.${closeUp}`
        : 'Full detail: every event is here.'}`;
    Object.assign(this.element.dataset, {from: this.from, to: this.to});
    this.surface.invalidate();
    this.overviewSurface.invalidate();
  }

  /**
   * Shows a stretch with some of its length on each side.
   * @param {number} start
   * @param {number} end
   * @param {number} margin
   */
  showAround(start, end, margin) {
    const extra = Math.max(end - start, 100) * margin;
    this.show(start - extra, end + extra);
  }

  /** @param {number} factor @param {number} [fixed] the time that stays in place */
  zoom(factor, fixed = (this.from + this.to) / 2) {
    const allowed = Math.max(factor, SHORTEST_VIEW / (this.to - this.from));
    this.show(fixed - (fixed - this.from) * allowed, fixed + (this.to - fixed) * allowed);
  }

  /** @param {number} time */
  pan(time) {
    this.show(this.from + time, this.to + time);
  }

  /** @param {Pick} pick */
  reveal(pick) {
    const {track, index} = pick;
    const band = this.bands.find((each) => each.track === track);
    if (band && track.lane[index] >= band.lanes) this.fold(track);
    const y = this.yOf(pick);
    if (y < RULER || y > this.scroller.clientHeight - LANE) this.scroller.scrollTop += y - 4 * LANE;
    this.marked = null;
    this.select(pick);
    this.showAround(track.start[index], track.end[index], 1.5);
  }

  /** @param {Track} track */
  fold(track) {
    track.expanded = !track.expanded;
    this.arrange();
  }

  /**
   * No line crosses from one clock to another.
   * @param {Pick|null} pick
   * @returns {Focus|null}
   */
  focusOn(pick) {
    if (!pick) return null;
    const call = launchOf(this.sourceTracks, pick);
    /** @type {[Pick, Pick][]} */
    const pairs = call ? [[call, pick]] : workOf(this.sourceTracks, pick).map((work) => [pick, work]);
    const launches = pairs.filter(([a, b]) => a.track.row.clock === b.track.row.clock);
    return {pick, launches: launches.slice(0, MOST_LINES)};
  }

  /** @param {Pick|null} pick */
  select(pick) {
    this.selected = this.focusOn(pick);
    this.chosen.replaceChildren(this.selected ? tipContent(this.describe(this.selected)) : '');
    this.surface.invalidate();
  }

  /** @param {Focus} focus @returns {import('./dom.js').Tip} */
  describe({pick, launches}) {
    const {track, index} = pick;
    const {row, full, label} = track.typeOf(index);
    const [call, work] = launches[0] || [];
    const other = call && (call === pick ? work : call);
    const more = launches.length > 1 ? ' and more' : '';
    return {
      title: track.labelOf(index),
      facts: [
        ['kind', row.role === 'communication' ? row.role : row.kind],
        ['duration', this.lengthText(lengthOf(pick))],
        ['start', this.timeText(track.start[index])],
        ['bytes', row.bytes !== null && figure(row.bytes, 'bytes')],
        ['grid', row.grid],
        ['block', row.block],
        [call === pick ? 'launches' : 'launched by', other && other.track.labelOf(other.index) + more],
        ['call to start', call && duration(work.track.start[work.index] - call.track.start[call.index])],
      ],
      foot: full !== label && full,
    };
  }

  /** @param {number} y */
  bandAt(y) {
    const at = y + this.scrolled();
    return y < RULER ? undefined : this.bands.find(({top, height}) => at >= top && at < top + height);
  }

  /**
   * The event under a point, or else within three pixels of it.
   * @param {number} x
   * @param {number} y
   * @returns {Pick|null}
   */
  pickAt(x, y) {
    const band = this.bandAt(y);
    if (!band || !band.track || x < this.gutter) return null;
    const {track} = band;
    const lane = track.lanes[Math.min(Math.floor((y + this.scrolled() - band.top) / LANE), band.lanes - 1)];
    for (const slack of [0, 3]) {
      const index = lane[track.firstAfter(lane, this.timeAt(x - slack))];
      if (track.start[index] <= this.timeAt(x + slack)) return {track, index};
    }
    return null;
  }

  /** @param {number} x @param {number} y @returns {import('./dom.js').Tip|null} */
  hover(x, y) {
    const before = this.hovered;
    this.hovered = this.focusOn(this.pickAt(x, y));
    if (before || this.hovered) this.surface.invalidate();
    if (this.hovered) return this.describe(this.hovered);
    const {track} = this.bandAt(y) || {track: null};
    const bin = track ? track.binAt(this.timeAt(x)) : 0;
    if (!track || !track.binShare[bin] || x < this.gutter || this.hasDetail(this.timeAt(x))) return null;
    return {
      title: `Coarse view of ${this.lengthText(track.row.bin_length)}`,
      facts: [['busy', `about ${percent(track.binShare[bin]).replace(/\.\d/, '')}`],
        ['longest', track.types[track.binType[bin]].label]],
    };
  }

  /** @param {number} x @param {number} y */
  click(x, y) {
    const {track} = this.bandAt(y) || {track: null};
    if (x < this.gutter && track && canFold(track)) this.fold(track);
    else this.select(this.pickAt(x, y));
  }
}
