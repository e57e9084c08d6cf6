// Where a panel's tracks go: steps, then each device's queues, then each thread.
import {groupBy} from './data.js';

/** @typedef {import('./events.js').Track} Track */
/** @typedef {{label: string, top: number, height: number, track: Track|null, lanes: number}} Band  A heading where it has no track. */

export const LANE = 18;
export const RULER = 22;
const HEADING = 24;
const FOLDED_LANES = 5;
const LAYER_ORDER = ['steps', 'ranges', 'work', 'calls', 'os'];

/** @param {import('./data.js').Row} row @param {boolean} manyProcesses */
function headingOf(row, manyProcesses) {
  const process = manyProcesses && row.process !== null && `process ${row.process}`;
  const name = row.thread_name && row.thread_name.replace(/^thread \d+ \((.*)\)$/, '$1'); // as PyTorch has it
  const parts = row.device !== null ? [`GPU ${row.device}`, row.device_name, process]
    : [row.thread === null ? 'Host' : `Thread ${row.thread}`, name, process];
  return row.layer === 'steps' ? '' : parts.filter(Boolean).join(' · ');
}

/** @param {import('./data.js').Row} row @param {boolean} manyProcesses */
function nameOfTrack(row, manyProcesses) {
  const queue = row.queue === null ? 'queue' : `queue ${row.queue}`;
  if (row.layer === 'steps') return manyProcesses ? `${row.process}: steps` : 'steps';
  if (row.layer === 'ranges') return row.device === null ? 'ranges' : `ranges, ${queue}`;
  return row.layer === 'work' ? queue : row.layer === 'os' ? 'OS calls' : 'API calls';
}

/**
 * Devices go by number, and after the main thread the others by how much they tell.
 * @param {Track[]} group
 */
function placeOfGroup(group) {
  const {layer, device, thread, process} = group[0].row;
  if (layer === 'steps') return [0, 0];
  if (device !== null) return [1, device];
  const told = group.reduce((sum, {row}) => sum + (row.layer === 'os' ? 0 : row.count), 0);
  return thread === process && told ? [2, process] : [3, -told];
}

/** @param {Track[]} tracks @returns {Band[]} */
export function layOut(tracks) {
  const manyProcesses = groupBy(tracks, ({row}) => row.process).size > 1;
  const groups = [...groupBy(tracks, ({row}) => headingOf(row, manyProcesses))];
  groups.sort((a, b) => {
    const [first, second] = [placeOfGroup(a[1]), placeOfGroup(b[1])];
    return first[0] - second[0] || first[1] - second[1];
  });
  /** @type {Band[]} */
  const bands = [];
  let top = RULER + 4;
  for (const [heading, group] of groups) {
    if (heading) bands.push({label: heading, top, height: HEADING, track: null, lanes: 0});
    top += heading ? HEADING : 0;
    group.sort((a, b) => a.row.process - b.row.process || a.row.queue - b.row.queue ||
      LAYER_ORDER.indexOf(a.row.layer) - LAYER_ORDER.indexOf(b.row.layer));
    for (const track of group) {
      const lanes = track.expanded ? track.lanes.length : Math.min(track.lanes.length, FOLDED_LANES);
      const height = lanes * LANE + 4;
      bands.push({label: nameOfTrack(track.row, manyProcesses), top, height, track, lanes});
      top += height;
    }
  }
  return bands;
}

/** @param {Track} track */
export function canFold(track) {
  return track.lanes.length > FOLDED_LANES;
}
