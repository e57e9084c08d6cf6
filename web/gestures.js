// The mouse, touch and keyboard of a panel.
import {hideTip, showTip} from './dom.js';

/** @typedef {import('./panel.js').Panel} Panel */

/** @type {[string[], (panel: Panel) => void][]} */
const KEYS = [
  [['w', '+', '='], (panel) => panel.zoom(1 / 1.5)],
  [['s', '-'], (panel) => panel.zoom(1.5)],
  [['a', 'arrowleft'], (panel) => panel.pan(-0.15 * (panel.to - panel.from))],
  [['d', 'arrowright'], (panel) => panel.pan(0.15 * (panel.to - panel.from))],
  [['0', 'home'], (panel) => panel.show(panel.start, panel.end)],
  [['f'], (panel) => panel.selected && panel.reveal(panel.selected.pick)],
  [['escape'], (panel) => panel.select(null)],
];

/**
 * A bare wheel scrolls the page until the panel has the focus.
 * @param {Panel} panel
 * @param {WheelEvent} event
 */
function onWheel(panel, event) {
  const pixels = event.deltaMode ? 30 : 1;
  const focused = document.activeElement === panel.scroller && event.offsetX > panel.gutter;
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    panel.pan(((event.deltaX || event.deltaY) * pixels) / panel.scale());
  } else if (event.ctrlKey || event.metaKey || focused) {
    const turn = Math.min(Math.max(event.deltaY * pixels, -60), 60);
    panel.zoom(Math.exp(turn / 150), panel.timeAt(event.offsetX));
  } else {
    return;
  }
  event.preventDefault();
}

/**
 * One pointer drags, and two pinch.
 * @param {Panel} panel
 */
function followPointers(panel) {
  const {canvas} = panel.surface;
  /** @type {Map<number, PointerEvent>} */
  const down = new Map();
  let travelled = 0;
  canvas.addEventListener('pointerdown', (event) => {
    down.set(event.pointerId, event);
    canvas.setPointerCapture(event.pointerId);
    travelled = 0;
  });
  canvas.addEventListener('pointermove', (event) => {
    const last = down.get(event.pointerId);
    if (!last) return showTip(event, panel.hover(event.offsetX, event.offsetY));
    const other = [...down.values()].find(({pointerId}) => pointerId !== event.pointerId);
    down.set(event.pointerId, event);
    travelled += Math.abs(event.clientX - last.clientX) + Math.abs(event.clientY - last.clientY);
    if (other) {
      const apart = (/** @type {PointerEvent} */ one) => Math.abs(one.clientX - other.clientX) + 20;
      panel.zoom(apart(last) / apart(event), panel.timeAt(other.offsetX));
    } else {
      panel.pan((last.clientX - event.clientX) / panel.scale());
      panel.scroller.scrollTop += last.clientY - event.clientY;
    }
    return hideTip();
  });
  canvas.addEventListener('lostpointercapture', (event) => down.delete(event.pointerId));
  canvas.addEventListener('click', (event) => travelled < 5 && panel.click(event.offsetX, event.offsetY));
  canvas.addEventListener('dblclick', () => panel.selected && panel.reveal(panel.selected.pick));
  canvas.addEventListener('pointerleave', () => {
    panel.hover(0, 0);
    hideTip();
  });
}

/** @param {Panel} panel */
export function attachGestures(panel) {
  followPointers(panel);
  panel.surface.canvas.addEventListener('wheel', (event) => onWheel(panel, event), {passive: false});
  panel.scroller.addEventListener('scroll', () => panel.surface.invalidate());
  panel.scroller.addEventListener('keydown', (event) => {
    const bound = KEYS.find(([keys]) => keys.includes(event.key.toLowerCase()));
    if (!bound || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    bound[1](panel);
  });
  const overview = panel.overviewSurface.canvas;
  const centre = (/** @type {PointerEvent} */ event) => {
    const share = (event.offsetX - panel.gutter) / (overview.clientWidth - panel.gutter);
    if (event.buttons) panel.pan(panel.start + share * (panel.end - panel.start) - (panel.from + panel.to) / 2);
  };
  overview.addEventListener('pointerdown', centre);
  overview.addEventListener('pointermove', centre);
}
