// Draws the page from the data in it.
import {showComparison} from './comparison.js';
import {Data} from './data.js';
import {showReport} from './report.js';

const pageData = new Data(JSON.parse(/** @type {Element} */ (document.getElementById('data')).textContent || ''));
if (pageData.stored.view === 'report') showReport(pageData);
else showComparison(pageData);
