// Preact keeps the elements of a list across a reload of its data, and with them the scroll and
// the focus. Its templates put every value in as text, so stored text cannot become markup.
export { createContext, html, render, useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "./vendor/htm-preact.js";
