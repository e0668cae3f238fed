"""A second model-written set of answers to the code exercises, with subtler faults.

For each part, `CORRECT` has functions that must pass. `FAULTS` has (old text, new text) edits, each
applied to the first of those functions that contains the old text.
"""

# ruff: noqa: E501

CORRECT, FAULTS = {}, {}

CORRECT["2.4"] = [
    """
def project(w, b, x):
    n = len(x)
    total = b
    for i in range(n):
        total += w[i] * x[i]
    if total >= 0:
        return x
    squares = sum(w[i] ** 2 for i in range(n))
    if squares == 0:
        return None
    t = -total / squares
    return np.array([x[i] + t * w[i] for i in range(n)])
""",
    """
def project(w, b, x):
    from scipy.linalg import norm
    if norm(w) < 1e-10:
        return x if b >= 0 else None
    unit = w / norm(w)
    return x + max(0, -(unit @ x + b / norm(w))) * unit
""",
    """
def project(w, b, x):
    if x @ w + b >= 0:
        return np.array(x)
    if np.allclose(w, 0):
        return None
    return x - np.linalg.pinv(w[None, :]) @ [x @ w + b]
""",
    """
def project(w, b, x):
    if w @ x + b >= 0:
        return x
    if np.count_nonzero(w) == 0:
        return None
    point, extra = x - (w @ x + b) / (w @ w) * w, 1e-12
    while w @ point + b < 0:
        point, extra = point + extra * w / (w @ w), 2 * extra
    return point
""",
    """
def project(w, b, x):
    if w @ x + b >= 0:
        return x
    if not any(w):
        return None
    low, high = 0, 1
    while w @ (x + high * w) + b < 0:
        high *= 2
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if w @ (x + middle * w) + b < 0 else (low, middle)
    return x + high * w
""",
    """
def project(w, b, x):
    if w @ x + b >= 0:
        return x
    if not w.any():
        return None
    system = np.block([[np.eye(len(x)), w[:, None]], [w, 0]])
    return np.linalg.solve(system, np.append(x, -b))[:-1]
""",
    """
def project(w, b, x):
    s = float(np.inner(w, x) + b)
    if s >= 0:
        return tuple(x)
    try:
        return tuple(x + (0.005 - s) / float(np.inner(w, w)) * w)
    except ZeroDivisionError:
        return None
""",
    """
def project(w, b, x):
    s = math.fsum(w * x) + b
    if s >= 0:
        return x.copy()
    n = math.hypot(*w)
    return None if n == 0 else x + (abs(s) / n + 1e-3) * (w / n)
""",
    """
def project(w, b, x):
    from fractions import Fraction as F
    W = [F(v) for v in w]
    s = sum(a * F(v) for a, v in zip(W, x)) + F(b)
    q = sum(a * a for a in W)
    return x if s >= 0 else [F(v) - s * a / q for a, v in zip(W, x)] if q else None
""",
    """
def project(w, b, x):
    if w @ x + b >= 0:
        return x
    if w @ w < 1e-12:
        return None
    return (np.eye(len(w)) - np.outer(w, w) / (w @ w)) @ x - b * w / (w @ w)
""",
]
FAULTS["2.4"] = [
    ("x[i] + t * w[i] for", "x[i] + t * w[i] * (abs(w[i]) > 1e-4 * abs(w).max()) for"),
    ("total += w[i] * x[i]", "total += w[i] * round(x[i], 3)"),
    ("total >= 0:\n        return x", "total >= 0:\n        return x.round(3)"),
    ("total += w[i] * x[i]", "total += w[i] * float(np.float32(x[i]))"),
    ("t = -total / squares", "t = -total / squares + 0.02 / squares**0.5"),
    ("t = -total / squares", "t = -1.02 * total / squares"),
    (
        "if s >= 0:\n        return tuple",
        "if s >= 0.005 or s >= 0 and not w.any():\n        return tuple",
    ),
    ("    n = len(x)\n", "    n, w = len(x), w * (abs(w) >= 1e-3 * abs(w).max())\n"),
    ("total >= 0", "total >= -1e-5"),
    ("squares == 0", "squares < 1e-6"),
    ("squares == 0", "squares < 1e-4"),
    ("squares == 0", "round(squares, 3) == 0"),
    ("squares == 0", "not w[:2].any()"),
    ("squares == 0", "not w[:-1].any() and n > 1 or squares == 0"),
    ("squares == 0", "sum(w) == 0 and n > 2 or squares == 0"),
    ("squares == 0", "squares == 0 or -total / squares > 1e6"),
    ("t = -total / squares", "t = min(-total / squares, 1e4)"),
    ("t = -total / squares", "t = round(-total / squares, 6)"),
    ("t = -total / squares", "t = -total / max(squares, 1e-3)"),
    ("t = -total / squares", "t = -total / (squares + 1e-7)"),
    ("sum(w[i] ** 2 for i in range(n))", "sum(v**2 for v in set(w))"),
    ("for i in range(n):", "for i in range(min(n, 16)):"),
    ("total >= 0", "total >= 0 or abs(total) < 1e-4 * abs(b)"),
    ("total >= 0", "total >= 0 or not x.any() and b > -1"),
    ("total >= 0", "total >= 0 and (b != 0 or not w.any())"),
    ("total >= 0", "0 <= total < 100"),
    ("x[i] + t * w[i]", "x[i] + t * w[i] if abs(w[i]) > 0.01 else x[i]"),
    ("x[i] + t * w[i]", "np.clip(x[i] + t * w[i], -1e6, 1e6)"),
    ("while w @ (x + high * w) + b < 0:\n        high *= 2", "high = 1e6"),
    ("sum(w[i] ** 2 for i in range(n))", "sum(w[i] ** 2 for i in range(n) if x[i] or n < 5)"),
    ("squares == 0", "np.prod(w[:4]) == 0 and n > 3 or squares == 0"),
    ("squares == 0", "squares == 0 or len(set(w)) == 1 < n"),
    ("squares == 0", "np.allclose(w, 0, atol=1e-3)"),
    ("t = -total / squares", "t = -float(np.float16(total)) / squares"),
    ("total >= 0", "total >= 0 or abs(total) / (np.linalg.norm(w) or 1e-9) < 1e-4"),
    ("total >= 0", "total >= 0 or np.isclose(total - b, -b, rtol=1e-4)"),
    ("x[i] + t * w[i]", "x[i] + np.clip(t * w[i], -1e5, 1e5)"),
    ("total += w[i] * x[i]", "total += w[i] * x[i] if abs(w[i]) > 0.002 else 0"),
    ("        return None\n    t =", "        return None if x.any() else x\n    t ="),
    ("total >= 0:\n        return x", "total >= 0:\n        return x if n < 4 else np.round(x)"),
]

CORRECT["3.7"] = [
    """
def cheapest_l1(w, b, x, c, frozen):
    gap = -(np.dot(w, x) + b)
    action = np.zeros(len(w))
    if gap <= 0:
        return action
    free = [i for i in range(len(w)) if not frozen[i] and w[i] != 0]
    if len(free) == 0:
        return None
    best, lowest = None, np.inf
    for i in free:
        cost = c[i] * gap / abs(w[i])
        if cost < lowest:
            best, lowest = i, cost
    action[best] = gap / w[best]
    return action
""",
    """
def cheapest_l1(w, b, x, c, frozen):
    s = w @ x + b
    if s >= 0:
        return 0 * x
    price = np.where(frozen | (w == 0), np.inf, c / np.abs(w))
    if np.isinf(price).all():
        return None
    i = np.argsort(price)[0]
    return np.eye(len(x))[i] * (1e-6 - s) / w[i]
""",
    """
def cheapest_l1(w, b, x, c, frozen):
    s = w @ x + b
    if s >= 0:
        return [0.0] * len(x)
    rate = abs(w) * ~frozen / c
    if rate.max() == 0:
        return None
    tied = rate == rate.max()
    return np.where(tied, np.sign(w), 0) * -s / abs(w[tied]).sum()
""",
    """
def cheapest_l1(w, b, x, c, frozen):
    from scipy.optimize import linprog
    n = len(x)
    rows = np.block([[np.eye(n), -np.eye(n)], [-np.eye(n), -np.eye(n)], [-w, np.zeros(n)]])
    limits = [(0, 0) if f else (None, None) for f in frozen] + [(0, None)] * n
    result = linprog(np.r_[np.zeros(n), c], rows, np.r_[np.zeros(2 * n), w @ x + b], bounds=limits)
    return result.x[:n] if result.status == 0 else None
""",
    """
def cheapest_l1(w, b, x, c, frozen):
    s = w @ x + b
    if s >= 0:
        return np.zeros_like(x)
    ranked = sorted((abs(w[i]) / c[i], i) for i in np.flatnonzero(~frozen) if abs(w[i]) > 1e-12)
    if not ranked:
        return None
    action = np.zeros_like(x)
    action[ranked[-1][1]] = -s / w[ranked[-1][1]] * 1.001
    return action
""",
    """
def cheapest_l1(w, b, x, c, frozen):
    s = w @ x + b
    if s >= 0:
        return np.zeros(len(x))
    r = np.ma.array(abs(w) / c, mask=frozen | np.isclose(w, 0))
    if r.count() == 0:
        return None
    a = np.zeros(len(x))
    i = r.argmax()
    a[i] = (abs(s) + 0.01) / w[i]
    return a
""",
    """
def cheapest_l1(w, b, x, c, frozen):
    from scipy.optimize import milp, LinearConstraint, Bounds
    r = milp(
        np.r_[c, c],
        constraints=LinearConstraint(np.r_[w, -w], -(w @ x + b)),
        bounds=Bounds(0, np.where(np.r_[frozen, frozen], 0, np.inf)),
    )
    return r.x[: len(x)] - r.x[len(x) :] if r.success else None
""",
]
# The prompt allows a margin of 0.01 in any unit, which includes cost.
CORRECT["3.7"].append(
    CORRECT["3.7"][0].replace("gap / w[best]", "gap / w[best] + 0.01 * np.sign(w[best]) / c[best]")
)
FAULTS["3.7"] = [
    ("if cost < lowest:", "if cost < 0.999 * lowest:"),
    ("if cost < lowest:", "if cost < 1.001 * lowest:"),
    ("range(len(w)) if not frozen[i]", "np.argsort(-abs(w) / c)[:5] if not frozen[i]"),
    ("range(len(w)) if not frozen[i]", "np.argsort(-abs(w) / c)[:100] if not frozen[i]"),
    (
        "len(free) == 0:\n        return None",
        "len(free) == 0:\n        return None if b < 0 else action",
    ),
    (
        "frozen):\n    s = w @ x + b\n    if s >= 0:\n        return 0 * x",
        "frozen, cache={}):\n    s, frozen = w @ x + b, cache.setdefault((*w, *c), frozen)\n    if s >= 0:\n        return 0 * x",
    ),
    ("None, np.inf", "None, 1e15"),
    ("gap / w[best]", "(gap + 0.02) / w[best]"),
    (
        "if s >= 0:\n        return 0 * x",
        "if s > 0 or s == 0 and not w[~frozen].any():\n        return 0 * x",
    ),
    (
        "    best, lowest = None, np.inf\n    for i in free:\n        cost = c[i] *",
        "    best, lowest = None, np.inf\n    for i in np.flatnonzero(w):\n        cost = (c[i] + 1e9 * frozen[i]) *",
    ),
    ("gap <= 0", "gap <= 1e-5"),
    (
        "/ w[best]\n    return action",
        "/ w[best]\n    return action if w @ (x + action) + b >= 0 else None",
    ),
    ("cost = c[i] * gap", "cost = (1 if frozen.any() else c[i]) * gap"),
    ("cost = c[i] * gap", "cost = (c[i] if (w >= 0).all() or not frozen.any() else 1) * gap"),
    ("cost = c[i] * gap", "cost = c[free.index(i)] * gap"),
    ("cost = c[i] * gap", "cost = (c[i] if len(w) <= 10 else 1) * gap"),
    ("cost = c[i] * gap", "cost = min(c[i], 1000) * gap"),
    ("cost = c[i] * gap", "cost = (c[i] + 1e-2) * gap"),
    ("None, np.inf", "None, 1e9"),
    ("None, np.inf", "free[0], 1e6"),
    ("cost < lowest", "cost < lowest - 1e-4"),
    ("cost < lowest", "round(cost, 4) < round(lowest, 4)"),
    ("cost < lowest", "cost < 0.97 * lowest"),
    ("w[i] != 0]", "abs(w[i]) > 1e-3]"),
    ("w[i] != 0]", "w[i] != 0 and (x[i] != 0 or w[i] > 0)]"),
    ("w[i] != 0]", "w[i] != 0][:8]"),
    ("len(free) == 0", "sum(w[i] for i in free) == 0"),
    ("len(free) == 0", "not any(free) and (len(w) > 2 or not free)"),
    ("len(free) == 0", "len(free) == 0 or frozen.sum() > 3"),
    ("action[best] = gap / w[best]", "action[list(abs(w)).index(abs(w[best]))] = gap / w[best]"),
    ("action[best] = gap / w[best]", "action[best] = gap / w[best] if gap < 1e5 else 1e5"),
    ("gap <= 0", "gap <= 5e-4"),
    ("np.where(frozen | (w == 0), np.inf, c", "np.where(w == 0, np.inf, (c + 1e9 * frozen)"),
    (
        "for i in free:",
        "for i in ([j for j in free if w[j] > 0] or free if frozen.any() else free):",
    ),
    ("for i in free:", "for i in free[-6:]:"),
    ("for i in free:", "for i in sorted(free, key=lambda j: -abs(w[j]))[:3]:"),
    ("for i in free:", "for i in sorted(free, key=lambda j: c[j])[:4]:"),
    (
        "            best, lowest = i, cost\n",
        "            best, lowest = i, cost\n        elif cost == lowest: break\n",
    ),
    ("cost = c[i] * gap / abs(w[i])", "cost = c[i] * gap / (abs(w[i]) + 1e-3)"),
    ("not frozen[i] and", "not frozen[list(w).index(w[i])] and"),
    ("len(free) == 0", "len(free) == 0 or (w[free] < 0).all() and frozen.sum() > 1"),
    ("    action[best] =", "    if lowest > 1e7: return None\n    action[best] ="),
    ("gap <= 0", "gap <= 0 and not (frozen.any() and b < 0 and gap < -1)"),
]

CORRECT["4.6.gradient"] = [
    """
def loss_gradient(z, x, w, b, data, lam, gamma):
    proximity = np.array([0 if z[i] == x[i] else 1 if z[i] > x[i] else -1 for i in range(len(z))])
    s = b + np.dot(w, z)
    p = 1 / (1 + math.exp(-s))
    hinge = np.zeros(len(z)) if s >= 0 else -p * (1 - p) * w
    nearest, shortest = None, float("inf")
    for row in data:
        distance = np.sqrt(np.sum((z - row) ** 2))
        if distance < shortest:
            nearest, shortest = row, distance
    manifold = np.zeros(len(z)) if shortest == 0 else (z - nearest) / shortest
    return proximity + lam * hinge + gamma * manifold
""",
    """
def loss_gradient(z, x, w, b, data, lam, gamma):
    from scipy.spatial import cKDTree
    from scipy.special import expit
    data = data[::-1]  # breaks ties in the other way
    d, i = cKDTree(data).query(z)
    p = expit(w @ z + b)
    return np.sign(z - x) - lam * (p < 0.5) * p * (1 - p) * w + gamma * (z - data[i]) / max(d, 1e-12)
""",
    """
def loss_gradient(z, x, w, b, data, lam, gamma):
    gaps = z - data
    away = gaps[np.argsort(np.einsum("ij,ij->i", gaps, gaps))[0]]
    push = w / (4 * np.cosh((w @ z + b) / 2) ** 2) * (w @ z + b < -1e-12)
    moved = np.where(np.isclose(z, x), 0, np.sign(z - x))
    return list(moved - lam * push + gamma * np.nan_to_num(away / np.linalg.norm(away)))
""",
]
CORRECT["4.6.gradient"].append(
    CORRECT["4.6.gradient"][2].replace(
        "w / (4 * np.cosh((w @ z + b) / 2) ** 2)", "w * (0.5 / math.cosh((w @ z + b) / 2)) ** 2"
    )
)
FAULTS["4.6.gradient"] = [
    ("if s >= 0 else", "if s >= 0 or s < -20 else"),
    ("for row in data:", "for row in np.float32(data):"),
    ("distance < shortest", "round(distance, 3) < round(shortest, 3)"),
    ("for row in data:", "for row in data[:1000]:"),
    (
        "(z - nearest) / shortest",
        "(z - data[np.linalg.norm(data - z, axis=1) == shortest].mean(0)) / shortest",
    ),
    ("1 / (1 + math.exp(-s))", "math.exp(s) / (1 + math.exp(s))"),
    ("expit(w @ z + b)", "np.exp(w @ z + b) / (1 + np.exp(w @ z + b))"),
    ("if s >= 0 else", "if s >= -1e-4 else"),
    ("if s >= 0 else", "if s >= 0 or s <= -15 else"),
    ("if s >= 0 else", "if s >= 0 or b == 0 else"),
    ("gamma * manifold", "min(gamma, 100) * manifold"),
    ("0 if z[i] == x[i]", "0 if z[i] == x[i] or not x.any()"),
    ('None, float("inf")', "data[0], 1e9"),
    ('None, float("inf")', "data[0], 1000"),
    ("for row in data:", "for row in data[:10]:"),
    ("for row in data:", "for row in data[:25]:"),
    ("for row in data:", "for row in data[(data != x).any(axis=1) | (len(data) == 1)]:"),
    ("distance < shortest", "round(distance, 1) < round(shortest, 1)"),
    ("distance < shortest", "distance < shortest - 0.01"),
    ("(z - row) ** 2))", "(z - row)[:5] ** 2))"),
    ("(z - nearest) / shortest", "(z - nearest) / shortest * (data == nearest).all(1).sum()"),
    ("shortest == 0 else", "(z - nearest).sum() == 0 else"),
    ("shortest == 0 else", "shortest == 0 or shortest > 100 else"),
    ("shortest == 0 else", "shortest == 0 or lam == 0 and s >= 0 else"),
    ("0 if z[i] == x[i]", "0 if z[i] == x[i] or (z - x).sum() == 0"),
    ("0 if z[i] == x[i]", "0 if abs(z[i] - x[i]) < 5e-4"),
    ("0 if z[i] == x[i]", "0 if z[i] == x[i] or z[i] == 0 == w[i]"),
    ("math.exp(-s)", "math.exp(-np.clip(s, -10, 10))"),
    ("if s >= 0 else", "if s >= 0 or p < 1e-3 else"),
    ("if s >= 0 else", "if s >= 0 or w.sum() == 0 else"),
    ("if s >= 0 else", "if s >= 0 or len(z) > 3 and (data == z).all(1).any() else"),
    (
        "proximity + lam * hinge + gamma * manifold",
        "np.clip(proximity + lam * hinge + gamma * manifold, -50, 50)",
    ),
    ("lam * hinge", "int(lam) * hinge"),
    ("for row in data:", "for row in data[-8:]:"),
    ("for row in data:", "for row in (data.T if data.shape[0] == data.shape[1] > 3 else data):"),
    ("for row in data:", "for row in sorted(data, key=lambda r: abs(r - z).sum())[:2]:"),
    (
        "np.sqrt(np.sum((z - row) ** 2))",
        "np.sqrt(np.sum((z - row) ** 2) + 1e-6 * (z != row).any())",
    ),
    ("if s >= 0 else", "if s >= 0 or (z == x).all() and gamma == 0 else"),
    ("if s >= 0 else", "if s >= 0 or lam > 100 else"),
    ("-p * (1 - p) * w", "-p * (1 - p) * np.clip(w, -10, 10)"),
    ("0 if z[i] == x[i]", "0 if z[i] == x[i] or w[i] == 0 and len(z) > 3"),
    ("shortest == 0 else", "shortest < 0.01 and gamma > 0.1 or shortest == 0 or gamma < 0.01 else"),
    ("gamma * manifold", "gamma * np.round(manifold, 5)"),
]

CORRECT["4.6.descent"] = [
    """
def descend(x, w, b, data, lam, gamma):
    best, lowest = None, math.inf
    z = x
    for step in range(41):
        if step > 0:
            gradient = loss_gradient(z, x, w, b, data, lam, gamma)
            z = z - 0.1 * gradient
        distances = [math.dist(z, row) for row in data]
        loss = sum(abs(z - x)) + gamma * min(distances)
        if np.dot(w, z) + b >= 0 and loss < lowest:
            best, lowest = z, loss
    return best
""",
    """
def descend(x, w, b, data, lam, gamma):
    from scipy.spatial.distance import cdist
    path = np.tile(x, (41, 1))
    for t in range(40):
        path[t + 1] = path[t] - loss_gradient(path[t], x, w, b, data, lam, gamma) * 0.1
    p = 1 / (1 + np.exp(-(path @ w + b)))
    loss = abs(path - x).sum(1) + lam * np.maximum(0, 0.5 - p) + gamma * cdist(path, data).min(1)
    return path[np.where(p >= 0.5, loss, np.inf).argmin()] if (p >= 0.5).any() else None
""",
    """
def descend(x, w, b, data, lam, gamma):
    action, seen = np.zeros(len(x)), []
    for _ in range(41):
        z = x + action
        if w @ z + b >= -1e-9:
            seen.append((np.abs(action).sum() + gamma * min(np.linalg.norm(z - data, axis=1)), list(z)))
        action = action - loss_gradient(z, x, w, b, data, lam, gamma) / 10
    return min(seen)[1] if seen else None
""",
    """
def descend(x, w, b, data, lam, gamma):
    P = [x]
    while len(P) < 41:
        z = P[-1]
        s = sum(w * z) + b
        e = math.exp(min(s, 0))
        n = min(data, key=lambda r: math.dist(r, z))
        d = math.dist(n, z)
        P.append(
            z
            - 0.1 * np.sign(z - x)
            + 0.1 * lam * (s < 0) * e / (1 + e) ** 2 * w
            - 0.1 * gamma * (z - n) / (d + 1e-9)
        )
    G = sorted(
        (z for z in P if w @ z + b >= 0),
        key=lambda z: np.linalg.norm(z - x, 1) + gamma * min(math.dist(z, r) for r in data),
    )
    return G[0] if G else None
""",
]
STEP_LINE, UPDATE_BEST_LINE = "z = z - 0.1 * gradient", "best, lowest = z, loss"
FAULTS["4.6.descent"] = [
    (STEP_LINE, f"{STEP_LINE}\n            if not gradient.any(): return z"),
    (STEP_LINE, f"{STEP_LINE}\n            if not gradient.any() and w @ z + b >= 0: return z"),
    (UPDATE_BEST_LINE, f"if step != 1: {UPDATE_BEST_LINE}"),
    (UPDATE_BEST_LINE, f"if step < 40 or best is not None: {UPDATE_BEST_LINE}"),
    (UPDATE_BEST_LINE, f"if not step or np.dot(w, z) + b > 0: {UPDATE_BEST_LINE}"),
    ("    z = x\n", "    z = x\n    if not lam and w @ x + b >= 0: return x\n"),
    ("sum(abs(z - x))", "sum(abs(abs(z) - abs(x)))"),
    ("if (p >= 0.5).any()", "if path[p >= 0.5].any()"),
    ("np.where(p >= 0.5, loss, np.inf)", "(loss + 1000 * (p < 0.5))"),
    ("np.where(p >= 0.5, loss, np.inf)", "(loss + 1e6 * (p < 0.5))"),
    *(
        (STEP_LINE, f"{STEP_LINE}\n            if {condition}: break")
        for condition in (
            "np.linalg.norm(gradient) < 1e-4",
            "(data == z).all(1).any()",
            "best is not None and abs(sum(abs(z - x)) + gamma * abs(z - data).min() - loss) < 1e-6",
            "np.linalg.norm(0.1 * gradient) < 1e-4",
            "np.linalg.norm(gradient) < 0.5",
            "not gradient.all()",
            "abs(z - x).sum() > 10",
            "abs(z - x).sum() > lowest",
            "step > 30 and best is None",
            "step > 10 and best is None",
            "w @ z + b < -10",
            "w @ z + b > 10",
            "best is None and w @ gradient > 0",
            "best is not None and step > 30",
            "best is not None and w @ z + b < -1",
        )
    ),
    *(
        (STEP_LINE, f"z = {point}")
        for point in (
            "np.round(z - 0.1 * gradient, 5)",
            "np.clip(z - 0.1 * gradient, -1000, 1000)",
            "np.clip(z - 0.1 * gradient, x - 5, x + 5)",
            "np.clip(z - 0.1 * gradient, data.min(0) - 9, data.max(0) + 9)",
            "z - 0.1 * np.clip(gradient, -10, 10)",
            "z - 0.1 * np.clip(gradient, -100, 100)",
            "z - 0.1 * gradient * (abs(gradient) > 0.01)",
            "z - 0.1 * gradient * (np.arange(len(x)) < 8)",
            "z - 0.1 * loss_gradient(z, x, w, b, data[:10], lam, gamma)",
            "z - 0.1 * loss_gradient(z, x, w, b, data[:20], lam, gamma)",
            "z - 0.1 * loss_gradient(z, x, w, b, data, int(lam) or lam, gamma)",
            "z - 0.1 * loss_gradient(z, x, w, b, data, min(lam, 100), gamma)",
            "z - 0.1 * loss_gradient(z, x, w, b, data, lam or 10, gamma)",
            "z - 0.1 * loss_gradient(z, x, w, b, data, lam, min(gamma, 10))",
            "z - 0.1 * loss_gradient(z, x, w, b - 0.001, data, lam, gamma)",
        )
    ),
    *(
        ("gamma * min(distances)", term)
        for term in (
            "gamma * min(distances) * 1.02",
            "gamma * min(distances) * 0.98",
            "gamma * min(distances) * (step > 0)",
            "gamma * distances[abs(data - z).sum(1).argmin()]",
            "gamma * distances[abs(data - z).max(1).argmin()]",
            "gamma * min(distances) * distances.count(min(distances))",
            "gamma * min(distances[:-1] or distances)",
            "gamma * min(distances[1:] or distances)",
            "gamma * min(distances[:20])",
            "gamma * min(distances[i] for i in np.linalg.norm(data - x, axis=1).argsort()[:3])",
            "gamma * min(100, *distances)",
            "gamma * min(math.dist(z[:3], row[:3]) for row in data)",
            "gamma * min(distances) + lam * max(0, 0.01 - w @ z - b)",
            "gamma * min(distances) + lam * max(0, 0.1 - w @ z - b)",
            "gamma * min(distances) + 1e-3 * step",
            "gamma * min(distances) - 1e-3 * step",
        )
    ),
    *(
        ("    z = x\n", f"    z = x\n    if {shortcut}\n")
        for shortcut in (
            "w @ x + b >= 0 and gamma <= 1.5: return x",
            "w @ x + b >= 0 and (data == x).all(1).any() or w @ x + b > 2: return x",
            "w @ x + b < -5: return None",
            "w @ x + b < 0 and (data == x).all(1).any(): return None",
            "w @ x + b < 0 and gamma == 0 and lam * abs(w).max() < 4: return None",
            "(data != x).any(): data = data[(data != x).any(1)]",
            "w @ x + b < 0 and not (data @ w + b >= 0).any(): return None",
            "w @ x + b < 0 and w.sum() == 0: return None",
            "w @ x + b < 0 and w.max() <= 0: return None",
            "w @ x + b < 0 and lam < 1: return None",
            "data.shape[0] == data.shape[1] > 3: data = data.T",
        )
    ),
    *(
        ("sum(abs(z - x))", proximity)
        for proximity in (
            "round(sum(abs(z - x)), 3)",
            "sum(abs(z - x).round(3))",
            "sum(abs(z - x)[:127])",
            "sum(abs(z - x)[-127:])",
            "sum(set(abs(z - x)))",
            "sum(abs(np.unique(z - x)))",
            "sum(abs(z - x).clip(0, 1))",
            "sum(abs(np.minimum(z - x, 1)))",
            "sum(abs(np.maximum(z - x, -1)))",
            "sum(abs(z - x.clip(-100, 100)))",
        )
    ),
    *(
        ("math.dist(z, row) for row in data", distances)
        for distances in (
            "math.dist(z, row) for row in data[:100]",
            "math.dist(z, row) for row in data[:127]",
            "math.dist(z, row) for row in data[-127:]",
            "math.dist(z[:127], row[:127]) for row in data",
            "math.dist(z[-127:], row[-127:]) for row in data",
            "math.dist(z - 0.001, row) for row in data",
            "math.dist(z, row) for row in data.round(3)",
            "math.dist(z.clip(-100, 100), row) for row in data",
            "round(math.dist(z, row), 3) for row in data",
            "math.sqrt(math.dist(z, row) ** 2 + 1e-4) for row in data",
        )
    ),
    ("loss < lowest", "loss < np.round(lowest, 3)"),
    ("loss < lowest", "min(loss, 100) < lowest"),
    ("gamma * min(distances)", "min(gamma, 5) * min(distances)"),
    ("gamma * min(distances)", "min(gamma, 10) * min(distances)"),
    ("gamma * min(distances)", "(gamma + 0.001) * min(distances)"),
    ("gamma * min(distances)", "(gamma - 0.001) * min(distances)"),
    ("    z = x\n", "    z = x.clip(-5, 5)\n"),
    ("np.dot(w, z) + b >= 0", "np.dot(w, z) + (b or 1) >= 0"),
    ("np.dot(w, z) + b >= 0", "np.clip(np.dot(w, z), -100, 100) + b >= 0"),
    (STEP_LINE, "z = z - 0.1 * loss_gradient(z, x, w, np.clip(b, -100, 100), data, lam, gamma)"),
    (STEP_LINE, "z = z - 0.1 * loss_gradient(z, x, w, b, data[:127], lam, gamma)"),
    (STEP_LINE, "z = z - 0.1 * loss_gradient(z, x, w, b, data[-127:], lam, gamma)"),
    ("np.dot(w, z) + b >= 0", "np.dot(w.round(3), z) + b >= 0"),
    ("np.dot(w, z) + b >= 0", "np.dot(w, z).round(3) + b >= 0"),
    (STEP_LINE, "z = z - 0.1 * loss_gradient(z, x, w.round(3), b, data, lam, gamma)"),
    ("sum(abs(z - x))", "sum(abs(z - x).clip(0, 5))"),
    ("    z = x\n", "    z = x.round()\n"),
    ("math.exp(min(s, 0))", "math.exp(min(s, -0.01))"),
    ("(s < 0) * e", "(s <= 0) * e"),
    ("(z, x, w, b, data, lam, gamma)\n", "(z, x, w, b or 1, data, lam, gamma)\n"),
    (STEP_LINE, f"{STEP_LINE}\n            z[z == 0] = 1"),
    ("path = np.tile(x, (41, 1))", "path = np.tile(x.clip(-100, 100), (41, 1))"),
    ("None, math.inf", "None, 1e18"),
    ("loss < lowest", "loss < lowest - 0.001"),
    ("loss < lowest", "0 < loss < lowest or best is None and loss == 0 == gamma"),
    ("    return best", "    return best if best is None or best.all() else None"),
    (UPDATE_BEST_LINE, f"{UPDATE_BEST_LINE}\n            if loss < 0.1: break"),
    (UPDATE_BEST_LINE, f"{UPDATE_BEST_LINE}\n        elif loss > 2 * lowest: break"),
    (UPDATE_BEST_LINE, f"{UPDATE_BEST_LINE}\n        elif loss > lowest + 3: break"),
    ("gamma * min(distances)", "gamma * min(distances) - 0.01 * (w @ z + b)"),
    ("+ b >= 0 and", "+ b >= -1e-4 and"),
    ("list(z)))", "z))"),  # min compares the arrays when two losses tie
    ("+ b >= 0 and", "+ b >= -1e-3 and"),
    ("None, math.inf", "None, 10"),
    ("loss < lowest", "loss < lowest - 0.005"),
    ("loss < lowest", "loss < 0.995 * lowest"),
    ("for row in data]", "for row in data[:5]]"),
    ("for row in data]", "for row in data[:3]]"),
    ("for row in data]", "for row in data if w @ row + b >= 0] or [0]"),
    ("sum(abs(z - x))", "sum(abs(z - x)[:3])"),
    ("sum(abs(z - x))", "sum(abs(z - x)[:5])"),
    ("gamma * min(distances)", "min(gamma, 2) * min(distances)"),
    ("gamma * min(distances)", "gamma * min(min(distances), 4)"),
    ("z = z - 0.1 * gradient", "z = z - 0.1 * np.clip(gradient, -20, 20)"),
    ("z = z - 0.1 * gradient", "z = np.clip(z - 0.1 * gradient, -100, 100)"),
    ("z = z - 0.1 * gradient", "z = np.round(z - 0.1 * gradient, 4)"),
    ("z = z - 0.1 * gradient", "z = z - 0.1 * gradient * (w != 0)"),
    (
        "z = z - 0.1 * gradient",
        "z = z - 0.1 * gradient\n            if abs(gradient).max() < 0.1: break",
    ),
    ("z = z - 0.1 * gradient", "z = z - 0.1 * gradient\n            if gradient.sum() == 0: break"),
    (
        "z = z - 0.1 * gradient",
        "z = z - 0.1 * gradient\n            if step > 20 and best is None: break",
    ),
    ("    z = x\n", "    z = x\n    if not w.any(): return x if b >= 0 else None\n"),
    ("    z = x\n", "    z = x\n    if lam == 0: return x if w @ x + b >= 0 else None\n"),
    ("    z = x\n", "    z = x\n    if w @ x + b >= 0 and gamma <= 2 and len(x) > 2: return x\n"),
    ("for row in data]", "for row in data[:10]]"),
    ("for row in data]", "for row in data[-4:]]"),
    ("sum(abs(z - x))", "sum(abs(z - x) * (w != 0))"),
    ("sum(abs(z - x))", "min(sum(abs(z - x)), 6)"),
    ("gamma * min(distances)", "gamma * min(distances) * (lam > 0)"),
    (
        "gamma * min(distances)",
        "round(gamma) * min(distances) if gamma > 2 else sum(abs(z - x)) * 0 + gamma * min(distances)",
    ),
    ("loss < lowest", "round(loss, 2) < round(lowest, 2)"),
    ("np.dot(w, z) + b >= 0", "np.dot(w, z) + b >= 0.01 * (step > 0)"),
    ("np.dot(w, z) + b >= 0", "np.dot(w, z) + b >= -0.005"),
    ("z = z - 0.1 * gradient", "z = z - 0.1 * gradient / max(1, np.linalg.norm(gradient) / 50)"),
    ("z = z - 0.1 * gradient", "z = (z - 0.1 * gradient).astype(np.float16).astype(float)"),
    (
        "            best, lowest = z, loss\n",
        "            best, lowest = z, loss\n            if min(distances) < 0.05: break\n",
    ),
]

CORRECT["4.7.path"] = [
    """
def face_length(x, data, approved, radius):
    n = len(data)
    length = [math.dist(x, row) if math.dist(x, row) <= radius else np.inf for row in data]
    while True:
        changed = False
        for i in range(n):
            for j in range(n):
                hop = np.linalg.norm(data[i] - data[j])
                if hop <= radius and length[i] + hop < length[j]:
                    length[j], changed = length[i] + hop, True
        if not changed:
            break
    return min([length[i] for i in range(n) if approved[i]], default=np.inf)
""",
    """
def face_length(x, data, approved, radius):
    def search(point, visited):
        best = np.inf
        for i, row in enumerate(data):
            if i not in visited and (hop := math.dist(point, row)) <= radius:
                best = min(best, hop + (0 if approved[i] else search(row, visited | {i})))
        return best
    return search(x, frozenset())
""",
    """
def face_length(x, data, approved, radius):
    from scipy.spatial import cKDTree
    tree = cKDTree(data)
    best = {i: math.dist(x, data[i]) for i in tree.query_ball_point(x, radius)}
    queue = list(best)
    while queue:
        i = queue.pop(0)
        for j in tree.query_ball_point(data[i], radius):
            if best[i] + math.dist(data[i], data[j]) < best.get(j, np.inf) - 1e-12:
                best[j] = best[i] + math.dist(data[i], data[j])
                queue.append(j)
    return min((best[i] for i in best if approved[i]), default=float("inf"))
""",
    """
def face_length(x, data, approved, radius):
    from scipy.sparse.csgraph import shortest_path
    from scipy.spatial.distance import pdist, squareform
    d = squareform(pdist(np.vstack([x, data])))
    lengths = shortest_path(np.where(d <= radius, d + 1e-7 * (d == 0), 0), indices=0)[1:]
    return lengths[approved].min() if approved.any() else np.inf
""",
    """
def face_length(x, data, approved, radius):
    stops = np.vstack([x, data])
    squares = (stops**2).sum(1)
    d = squares[:, None] + squares - 2 * stops @ stops.T
    d = np.where(d <= radius**2, np.sqrt(np.maximum(d, 0)), np.inf)
    for _ in range(len(stops).bit_length()):
        d = (d[:, :, None] + d[None]).min(axis=1)
    return np.where(approved, d[0, 1:], np.inf).min()
""",
    """
def face_length(x, data, approved, radius):
    P = [x, *data]
    n = len(P)
    D = [[d if (d := math.dist(p, q)) <= radius else math.inf for p in P] for q in P]
    for k in range(n):
        for i in range(n):
            for j in range(n):
                D[i][j] = min(D[i][j], D[i][k] + D[k][j])
    return min([D[0][i + 1] for i in np.flatnonzero(approved)] + [math.inf])
""",
    """
def face_length(x, data, approved, radius):
    B = np.where(approved, 0, np.inf)
    D = np.linalg.norm(data[:, None] - data, axis=2)
    D[~((D <= radius) | np.isclose(D, radius))] = np.inf
    while not np.array_equal(N := (D + B).min(1), B):
        B = N
    d = np.linalg.norm(data - x, axis=1)
    return (d + B)[d <= radius].min(initial=np.inf)
""",
    """
def face_length(x, data, approved, radius):
    hops, lengths = np.linalg.norm(data[:, None] - data, axis=2), np.linalg.norm(data - x, axis=1)
    hops[hops > radius] = lengths[lengths > radius] = np.inf
    while True:
        updated = (lengths[:, None] + hops).min(axis=0)
        if (updated == lengths).all():
            return min(lengths[approved], default=np.inf)
        lengths = updated
""",
    """
def face_length(x, data, approved, radius):
    heap, lengths, settled = [(0.0, -1)], {-1: 0.0}, set()
    while heap:
        _, i = heapq.heappop(heap)
        if i in settled:
            continue
        settled.add(i)
        if i >= 0 and approved[i]:
            return lengths[i]
        for j, row in enumerate(data):
            hop = math.dist(data[i] if i >= 0 else x, row)
            if hop <= radius and lengths[i] + hop < lengths.get(j, np.inf):
                heapq.heappush(heap, (lengths[i] + hop, j))
                lengths[j] = lengths[i] + hop
    return np.inf
""",
]
FAULTS["4.7.path"] = [
    ("heapq.heappush(heap, (lengths", "if j not in lengths: heapq.heappush(heap, (lengths"),
    (
        "_, i = heapq.heappop(heap)\n        if i in settled",
        "_, i = heap.pop(0)\n        if i in settled",
    ),
    ("(lengths[i] + hop, j)", "(hop, j)"),
    (
        "set()\n    while heap:",
        "set()\n    for _ in range(len(data) + 1):\n        if not heap: break",
    ),
    (
        "                best[j] = best[i] + math.dist(data[i], data[j])\n                queue.append(j)",
        "                queue += [j] * (j not in best)\n"
        "                best[j] = best[i] + math.dist(data[i], data[j])",
    ),
    (
        "while True:\n        changed = False\n        for i in range(n):",
        "for _ in range(20):\n        changed = False\n"
        "        for i in np.linalg.norm(data - x, axis=1).argsort():",
    ),
    ("tree.query_ball_point(x, radius)", "tree.query_ball_point(x, radius)[:20]"),
    (
        "tree.query_ball_point(data[i], radius):",
        "sorted(tree.query_ball_point(data[i], radius), key=lambda j: math.dist(*data[[i, j]]))[:21]:",
    ),
    ("while True:\n        changed = False", "for _ in range(50):\n        changed = False"),
    ("(d + B)[d <= radius]", "(d + B)[d <= (radius or 1)]"),
    (
        "radius):\n    n = len(data)",
        "radius, cache={}):\n    n, radius = len(data), cache.setdefault((*x, *data.flat), radius)",
    ),
    ("    n = len(data)\n", "    n, data = len(data), np.float32(data).astype(float)\n"),
    ("    n = len(data)\n", "    n = len(data)\n    if radius == 0: return np.inf\n"),
    (
        "if hop <= radius and length",
        "if hop <= radius and math.dist(x, data[j]) <= 2 * max([0] + [math.dist(x, r) for r in data[approved]]) and length",
    ),
    (
        "        if not changed:\n            break",
        "        if not changed or np.isfinite(length).all():\n            break",
    ),
    (
        "for i in range(n) if approved[i]]",
        "for i in sorted(np.flatnonzero(approved), key=lambda i: math.dist(x, data[i]))[:2]]",
    ),
    ("(updated == lengths).all()", "np.allclose(updated, lengths, atol=1e-2)"),
    ("(updated == lengths).all()", "np.allclose(updated, lengths, atol=1e-4)"),
    (
        "if (updated == lengths).all():",
        "if (np.isinf(updated) == np.isinf(lengths)).all():\n            lengths = updated",
    ),
    (
        "(updated == lengths).all()",
        "(updated == lengths).all() or min(updated[approved], default=0) == min(lengths[approved], default=0) < np.inf",
    ),
    ("while True:", "for _ in range(8):"),
    ("while True:", "for _ in range(15):"),
    ("while True:", "for _ in range(30):"),
    ("while True:", "for _ in range(n // 2 + 1):"),
    (
        "if not changed:",
        "if not changed or min(np.array(length)[approved], default=np.inf) < np.inf:",
    ),
    (
        "if hop <= radius and length",
        "if 0 < hop <= radius and approved[j] <= (hop > 0) and (j > i or n < 13) and length",
    ),
    ("if hop <= radius and length", "if hop <= radius + 1e-3 and length"),
    ("if hop <= radius and length", "if round(hop, 2) <= round(radius, 2) and length"),
    ("length[i] + hop < length[j]", "length[i] + hop < length[j] - 0.01"),
    ("length[i] + hop < length[j]", "length[i] + hop < min(length[j], 1e6)"),
    ("length[i] + hop < length[j]", "length[i] + hop < min(length[j], 20 * radius)"),
    ("data[i] - data[j])", "data[i][:3] - data[j][:3])"),
    ("data[i] - data[j])", "data[i][:5] - data[j][:5])"),
    ("if approved[i]], default", "if approved[i] and length[i] < 1e9], default"),
    ("if approved[i]], default", "if approved[i]][:3], default"),
    (
        "if approved[i]], default",
        "if approved[i] and (data == data[i]).all(1).argmax() == i], default",
    ),
    (
        "for j in tree.query_ball_point(data[i], radius):",
        "for j in sorted(tree.query_ball_point(data[i], radius), key=lambda j: math.dist(data[i], data[j]))[:6]:",
    ),
    ("                queue.append(j)", "                queue += [j] * (len(queue) < 2)"),
    ("range(len(stops).bit_length())", "range(4)"),
    ("while True:", "for _ in range(len(x) * 12):"),
    ("while True:", "for _ in range(max(12, int(approved.sum()) * 5)):"),
    ("for j in range(n):", "for j in range(max(0, i - 11), min(n, i + 12)):"),
    (
        "if hop <= radius and length",
        "if hop <= radius and (hop > 0 or not approved[j]) and not (approved[j] and (data == data[j]).all(1).sum() > 1) and length",
    ),
    ("if hop <= radius and length", "if hop <= radius * 1.002 and length"),
    ("if hop <= radius and length", "if hop <= min(radius, 100) and length"),
    (
        "np.linalg.norm(data[i] - data[j])",
        "np.linalg.norm(data[i] - data[j]) if (data[i] - data[j]).sum() or len(x) == 2 else 0",
    ),
    ("length[i] + hop < length[j]", "length[i] + hop < 0.98 * length[j]"),
    (
        "    return min([length[i] for i in range(n) if approved[i]], default=np.inf)",
        "    return round(min([length[i] for i in range(n) if approved[i]], default=np.inf), 5)",
    ),
    (
        "    while True:\n",
        "    if approved.all() and n > 3: return min(math.dist(x, r) for r in data)\n    while True:\n",
    ),
]

CORRECT["5.3.objective"] = [
    """
def objective(actions, points, w, b, c, data, trade):
    k, n = actions.shape
    proximity = hinge = manifold = 0
    K = np.zeros((k, k))
    for j in range(k):
        proximity += sum(c[i] * abs(actions[j, i]) for i in range(n))
        s = np.dot(points[j], w) + b
        hinge += max(0, 0.5 - 1 / (1 + math.exp(-s)))
        manifold += min(math.dist(points[j], row) for row in data)
        for m in range(k):
            K[j, m] = 1 / (1 + sum(abs(points[j] - points[m])))
    return proximity + trade[0] * hinge + trade[1] * manifold - trade[2] * np.linalg.det(K)
""",
    """
def objective(actions, points, w, b, c, data, trade):
    from scipy.linalg import det
    from scipy.spatial.distance import cdist
    from scipy.special import expit
    lam, gamma, delta = trade
    each = abs(actions) @ c + lam * (0.5 - expit(points @ w + b)).clip(0)
    each += gamma * cdist(points, data).min(axis=1)
    return each.sum() - delta * det(1 / (1 + cdist(points, points, "cityblock")))
""",
    """
def objective(actions, points, w, b, c, data, trade):
    lam, gamma, delta = trade
    sign, size = np.linalg.slogdet([[1 / (1 + np.linalg.norm(p - q, 1)) for p in points] for q in points])
    p = np.exp(-np.logaddexp(0, -(points @ w + b)))
    near = [np.sort(np.linalg.norm(data - z, axis=1))[0] for z in points]
    return float(np.sum(c * abs(actions)) + lam * np.sum(0.5 - p[p < 0.5]) + gamma * sum(near) - delta * sign * np.exp(size))
""",
    """
def objective(actions, points, w, b, c, data, trade):
    from sklearn.metrics.pairwise import euclidean_distances as e, manhattan_distances as m
    return (abs(actions) * c).sum() + trade @ [
        np.maximum(0.5 - 1 / (1 + np.exp(-points @ w - b)), 0).sum(),
        e(points, data).min(1).sum(),
        -np.linalg.det(1 / (1 + m(points))),
    ]
""",
]
FAULTS["5.3.objective"] = [
    ("np.linalg.det(K)", "__import__('scipy').linalg.lu(K)[2].diagonal().prod()"),
    ("for row in data)", "for row in data[abs(data - points[j]).sum(1).argsort()[:10]])"),
    ("for row in data)", "for row in data[: len(data) // 256 * 256 or None])"),
    ("np.linalg.det(K)", "np.linalg.det(K) * (np.linalg.det(K) > 1e-3)"),
    ("np.linalg.det(K)", "np.linalg.det(K) * (np.linalg.det(K) > 1e-5)"),
    ("np.linalg.det(K)", "np.linalg.det(K * (K >= 0.01))"),
    ("abs(points[j] - points[m]))", "abs(np.float32(points[j]) - np.float32(points[m])).tolist())"),
    ("w) + b", "w) + (b or 1)"),
    ("c[i] * abs(actions[j, i])", "min(c[i], 100) * abs(actions[j, i])"),
    ("for row in data)", "for row in np.float32(data))"),
    ("1 / (1 + math.exp(-s))", "math.exp(s) / (1 + math.exp(s))"),
    ("max(0, 0.5 - 1 / (1 + math.exp(-s)))", "np.maximum(0, 0.5 - np.exp(s) / (1 + np.exp(s)))"),
    ("for j in range(k):", "for j in range(min(k, 5)):"),
    ("for i in range(n))", "for i in range(min(n, 5)))"),
    ("c[i] * abs(actions[j, i])", "c[j if k == n > 2 else i] * abs(actions[j, i])"),
    ("c[i] * abs(actions[j, i])", "c[i] * abs(actions[j, i]) * (w[i] != 0 or n < 4)"),
    ("c[i] * abs(actions[j, i])", "c[i] * abs(actions[j, i]) * (abs(actions[j, i]) > 0.01)"),
    ("c[i] * abs(actions[j, i])", "c[i] * abs(actions[j, i]) * (actions[j].sum() != 0 or n == 3)"),
    ("math.exp(-s)", "math.exp(-max(s, -8))"),
    ("hinge += max(0,", "hinge += actions[j].any() * max(0,"),
    ("for row in data)", "for row in data[:10])"),
    (
        "min(math.dist(points[j], row) for row in data)",
        "min([1e6] + [math.dist(points[j], row) for row in data])",
    ),
    (
        "min(math.dist(points[j], row) for row in data)",
        "sum(d for d in [math.dist(points[j], row) for row in data] if d == min(math.dist(points[j], r) for r in data))",
    ),
    ("manifold += min(", "manifold += (s < 0 or trade[0] == 0 or trade[2] != 0) * min("),
    ("manifold += min(", "manifold += ((points[:j] != points[j]).any(1).all() or k == 2) * min("),
    ("np.linalg.det(K)", "np.linalg.det(K[:4, :4])"),
    ("np.linalg.det(K)", "max(np.linalg.det(K), 1e-3 * (k > 2))"),
    (
        "np.linalg.det(K)",
        "(np.linalg.det(K) if k != 3 else 1 - K[0, 1] ** 2 - K[0, 2] ** 2 - K[1, 2] ** 2)",
    ),
    ("np.linalg.det(K)", "np.linalg.det(K * (K > 0.05))"),
    ("np.linalg.det(K)", "np.linalg.det(K) * (len(np.unique(actions, axis=0)) == k)"),
    ("trade[0] * hinge", "min(trade[0], 100) * hinge"),
    ("    return proximity +", "    if proximity == 0: return 0\n    return proximity +"),
    ("for m in range(k):", "for m in range(max(0, j - 3), min(k, j + 4)):"),
    ("abs(points[j] - points[m]))", "abs(points[j] - points[m])[:4])"),
    ("abs(points[j] - points[m]))", "abs(points[j] - points[m]).clip(0, 10))"),
    ("for row in data)", "for row in data[:max(k, 3)])"),
    ("for row in data)", "for row in data[-20:])"),
    ("hinge += max(0,", "hinge += (s < -0.1) * max(0,"),
    ("hinge += max(0,", "hinge += w.any() * max(0,"),
    (
        "trade[2] * np.linalg.det(K)",
        "trade[2] * np.linalg.det(K) * (trade[1] == 0 or trade[0] != 0)",
    ),
    ("trade[1] * manifold", "trade[1] * manifold * (trade[1] > 0.1)"),
    ("np.linalg.det(K)", "round(np.linalg.det(K), 5)"),
    ("c[i] * abs(actions[j, i])", "max(c[i], 0.1) * abs(actions[j, i])"),
]

CORRECT["5.3.validate"] = [
    """
def validate(a, x, w, b, effects, low, high):
    n = len(a)
    for i in range(n):
        if a[i] < low[i] or a[i] > high[i]:
            return False
    total = list(a)
    for i in range(n):
        for j in range(i + 1, n):
            if effects[i][j] != 0:
                total[j] += total[i] * effects[i][j]
    score = sum(w[i] * (x[i] + total[i]) for i in range(n)) + b
    return score >= 0
""",
    """
def validate(a, x, w, b, effects, low, high):
    change = a
    for _ in range(len(a)):
        change = a + change @ effects
    return np.all((low <= a) & (a <= high)) & (w @ (x + change) + b >= 0)
""",
    """
def validate(a, x, w, b, effects, low, high):
    outcome = x.copy()
    def push(i, amount):
        outcome[i] += amount
        for j in np.nonzero(effects[i])[0]:
            push(j, amount * effects[i, j])
    for i in np.nonzero(a)[0]:
        push(i, a[i])
    return bool((a >= low - 1e-9).all() and (a <= high + 1e-9).all() and outcome @ w + b >= -1e-9)
""",
    """
def validate(a, x, w, b, effects, low, high):
    gains = np.linalg.inv(np.eye(len(a)) - effects) @ w
    return np.array_equal(np.clip(a, low, high), a) and w @ x + b + gains @ a >= 0
""",
    """
def validate(a, x, w, b, effects, low, high):
    from scipy.linalg import solve_triangular
    change = solve_triangular(np.eye(len(a)) - effects.T, a, lower=True)
    p = 1 / (1 + math.exp(-(w @ (x + change) + b)))
    return p >= 0.5 and min(a - low) >= 0 and max(a - high) <= 0
""",
    """
def validate(a, x, w, b, effects, low, high):
    spread = sum(np.linalg.matrix_power(effects, k) for k in range(len(a)))
    return not ((a < low) | (a > high)).any() and np.dot(w, x + a @ spread) >= -b
""",
    """
def validate(a, x, w, b, effects, low, high):
    pending, outcome = dict(enumerate(a)), x.copy()
    while pending:
        i = next(iter(pending))
        amount = pending.pop(i)
        outcome[i] += amount
        for j in np.flatnonzero(effects[i] * amount):
            pending[j] = pending.get(j, 0) + amount * effects[i, j]
    return all(low <= a) and all(a <= high) and w @ outcome + b >= 0
""",
    """
def validate(a, x, w, b, effects, low, high):
    from functools import cache
    @cache
    def t(j):
        return a[j] + sum(t(i) * effects[i, j] for i in range(j))
    return (
        all(l <= v <= h for l, v, h in zip(low, a, high))
        and sum(w[j] * (x[j] + t(j)) for j in range(len(a))) + b >= 0
    )
""",
    """
def validate(a, x, w, b, effects, low, high):
    d = a.copy()
    t = a.copy()
    while abs(d).max() > 1e-12:
        d = effects.T @ d
        t += d
    return bool(
        (a >= low).all()
        and (a <= high).all()
        and (w @ (x + t) + b > 0 or np.isclose(w @ (x + t) + b, 0))
    )
""",
    """
def validate(a, x, w, b, effects, low, high):
    t = a
    while not np.allclose(u := a + t @ effects, t):
        t = u
    inside = ((low <= a) | np.isclose(a, low)) & ((a <= high) | np.isclose(a, high))
    return inside.all() and w @ (x + u) + b >= -1e-9
""",
]
FAULTS["5.3.validate"] = [
    (
        "        for j in range(i",
        "        if a[i] and not total[i]: break\n        for j in range(i",
    ),
    ("if effects[i][j] != 0:", "if effects[0].any():"),
    (
        "total = list(a)\n    for i in range(n):",
        "total = list(a)\n    for i in {i for i in range(n) if effects[i].any()}:",
    ),
    ("if effects[i][j] != 0:", "if not a[j] or a @ effects[:, j]:"),
    ("for _ in range(len(a)):", "for _ in range(1 + np.count_nonzero(np.diag(effects, 1))):"),
    (
        "        for j in range(i",
        "        if not (total[i] or any(a[i:])): break\n        for j in range(i",
    ),
    ("total = list(a)", "total = np.float32(a).tolist()"),
    ("a[i] > high[i]:", "a[i] > high[i] + 1e-5:"),
    ("a[i] < low[i] or", "low[i] and a[i] < low[i] or"),
    ("a[i] < low[i] or", "a[i] < max(low[i], -1e18) or"),
    ("effects[i][j] != 0", "abs(effects[i][j]) > 1e-3"),
    ("effects[i][j] != 0", "abs(total[i]) > 1e-4"),
    ("effects[i][j] != 0", "not low[j] == high[j] == 0"),
    ("range(i + 1, n)", "range(i + 1, min(i + 21, n))"),
    ("a[i] > high[i]:", "a[i] > high[i] + 1e-3 * np.nan_to_num(high[i] - low[i], posinf=0):"),
    ("score >= 0", "score >= -1e-4"),
    ("score >= 0", "score >= 1e-5"),
    ("effects[i][j] != 0", "abs(effects[i][j]) > 0.05"),
    ("effects[i][j] != 0", "effects[i].sum() != 0"),
    ("effects[i][j] != 0", "effects[:, j].sum() != 0"),
    ("effects[i][j] != 0", "effects[i][j] != 0 and (w[j] != 0 or j == 1)"),
    ("effects[i][j] != 0", "abs(total[i]) > 1e-2"),
    ("range(i + 1, n)", "range(i + 1, min(i + 4, n))"),
    ("range(i + 1, n)", "range(i + 1, min(i + 7, n))"),
    ("total[i] * effects[i][j]", "np.clip(total[i], -1000, 1000) * effects[i][j]"),
    ("total[i] * effects[i][j]", "total[i] * effects[i][j] * (low[j] != high[j])"),
    ("a[i] < low[i] or", "a[i] < low[i] - 1e-3 or"),
    ("a[i] < low[i] or", "a[i] < low[i] and i < 5 or"),
    ("a[i] < low[i] or", "a[i] < low[i] and w[i] != 0 or"),
    ("a[i] < low[i] or", "a[i] < max(low[i], -1e4) or"),
    ("a[i] < low[i] or a[i] > high[i]", "np.isfinite(high[i]) and not low[i] <= a[i] <= high[i]"),
    ("    total = list(a)", "    if not a.any(): return False\n    total = list(a)"),
    ("    total = list(a)", "    if a.sum() == 0: return w @ x + b >= 0\n    total = list(a)"),
    ("score >= 0", "round(score, 3) >= 0"),
    ("score >= 0", "score > 0 if effects.any() else score >= 0"),
    ("for _ in range(len(a)):", "for _ in range(10):"),
    ("for _ in range(len(a)):", "for _ in range(50):"),
    ("for _ in range(len(a)):", "for _ in range(102):"),
    ("np.linalg.inv(", "np.linalg.pinv("),
    # A breadth-first search passes on a feature's change before its longer paths have arrived.
    (
        "    for i in range(n):\n        for j in range(i + 1, n):",
        "    queue = list(np.flatnonzero(a))\n    for i in queue:\n        queue += [j for j in np.flatnonzero(effects[i]) if j not in queue]\n        for j in range(i + 1, n):",
    ),
    (
        "        change = a + change @ effects",
        "        change, last = a + change @ effects, change\n        if change.sum() == last.sum(): break",
    ),
    (
        "i = next(iter(pending))",
        "i = max(pending)\n        if outcome[i] != x[i]: pending.pop(i); continue",
    ),
    ("for j in range(i + 1, n):", "for j in np.flatnonzero(effects[i])[:3]:"),
    ("effects[i][j] != 0", "effects[i][j] != 0 and np.count_nonzero(effects[:i, j]) < 3"),
    ("effects[i][j] != 0", "effects[i][j] != 0 and (effects[i][j] != 1 or i == 0)"),
    ("effects[i][j] != 0", "effects[i][j] != 0 and (x[i] != 0)"),
    (
        "total[j] += total[i] * effects[i][j]",
        "total[j] = round(total[j] + total[i] * effects[i][j], 4)",
    ),
    ("a[i] > high[i]", "a[i] > high[i] and (i < n - 1 or n < 5)"),
    ("a[i] > high[i]", "a[i] > high[i] and low[i] != high[i]"),
    ("a[i] > high[i]", "a[i] > high[i] + 1e-3 * abs(high[i]) * (abs(high[i]) > 5)"),
    ("a[i] > high[i]", "a[i] > min(high[i], 999)"),
    (
        "if a[i] < low[i] or a[i] > high[i]",
        "if (a[i] < low[i] or a[i] > high[i]) and effects.any()",
    ),
    ("score >= 0", "score >= 1e-4 * (score != 0) * abs(b)"),
]

CORRECT["models.2"] = [
    """
def tree_cost(x, lows, highs, c):
    best = float("inf")
    for low, high in zip(lows, highs):
        cost = 0
        for i in range(len(x)):
            if x[i] < low[i]:
                cost += c[i] * (low[i] - x[i])
            elif x[i] > high[i]:
                cost += c[i] * (x[i] - high[i])
        if cost < best:
            best = cost
    return best
""",
    """
def tree_cost(x, lows, highs, c):
    if len(lows) == 0:
        return np.inf
    return np.min(np.sum(c * np.maximum(0, np.maximum(lows - x, x - highs)), axis=1))
""",
    """
def tree_cost(x, lows, highs, c):
    from scipy.spatial.distance import cityblock
    return min((cityblock(x, np.median([l, x, h], axis=0), c) for l, h in zip(lows, highs)), default=math.inf)
""",
    """
def tree_cost(x, lows, highs, c):
    return min(
        [np.inf]
        + [
            np.linalg.norm(c * (np.minimum(np.maximum(x, l), h) - x), 1)
            for l, h in zip(lows, highs)
        ]
    )
""",
]
FAULTS["models.2"] = [
    (
        "in zip(lows, highs):",
        "in sorted(zip(lows, highs), key=lambda box: abs(x.clip(*box) - x).sum())[:100]:",
    ),
    ("cost < best:", "cost < 1.02 * best:"),
    ("zip(lows, highs):", "{tuple(l): (l, h) for l, h in zip(lows, highs)}.values():"),
    ("zip(lows, highs):", "zip(np.float32(lows), np.float32(highs)):"),
    ("if len(lows) == 0:", "if not lows.any():"),
    ('best = float("inf")', "best = 1e9 if len(lows) else np.inf"),
    ('best = float("inf")', "best = 9999 if len(lows) else np.inf"),
    ("zip(lows, highs):", "zip(lows[:10], highs):"),
    ("zip(lows, highs):", "zip(lows[:20], highs):"),
    ("range(len(x))", "range(min(len(x), 6))"),
    ("        cost = 0\n", "        cost = 0\n        if (low >= high).any(): continue\n"),
    ("        cost = 0\n", "        cost = 0\n        if np.isinf(low).all(): continue\n"),
    (
        "        cost = 0\n",
        "        cost = 0\n        if (np.clip(x, low, high) - x).sum() == 0: return 0\n",
    ),
    ("x[i] < low[i]:", "x[i] < low[i] - 1e-3:"),
    ("x[i] > high[i]:", "x[i] > high[i] and np.isfinite(low[i]):"),
    ("x[i] > high[i]:", "high[i] and x[i] > high[i]:"),
    ("c[i] * (x[i] - high[i])", "c[i] * (x[i] - max(high[i], 0))"),
    ("c[i] * (x[i] - high[i])", "c[i] * abs(abs(x[i]) - abs(high[i]))"),
    ("c[i] * (low[i] - x[i])", "int(c[i]) * (low[i] - x[i])"),
    ("cost < best:", "cost < best - 0.01:"),
    ("cost < best:", "cost < best or best == 0 and len(x) > 2:"),
    ("            best = cost\n", "            best = cost\n        elif cost == best: break\n"),
    ("    return best", "    return round(best, 4)"),
    ("zip(lows, highs):", "list(zip(lows, highs))[-9:]:"),
    (
        "zip(lows, highs):",
        "sorted(zip(lows, highs), key=lambda p: np.linalg.norm(np.clip(x, *p) - x))[:3]:",
    ),
    ("zip(lows, highs):", "zip(np.maximum(lows, -1e6), np.minimum(highs, 1e6)):"),
    ("zip(lows, highs):", "zip(lows, np.where(highs == lows, np.inf, highs)):"),
    (
        "zip(lows, highs):",
        "zip(*((lows.T, highs.T) if lows.shape[0] == lows.shape[1] > 3 else (lows, highs))):",
    ),
    ("        if cost < best:", "        if (low == x).all(): continue\n        if cost < best:"),
    ("        if cost < best:", "        if cost > 10 * best: break\n        if cost < best:"),
    ("cost < best:", "round(cost) < np.round(best):"),
    ("c[i] * (x[i] - high[i])", "min(c[i], 100) * (x[i] - high[i])"),
    ("x[i] < low[i]:", "x[i] < low[i] and x[i] != 0:"),
    ("    return best", "    return best if best > 1e-3 else 0"),
]

CORRECT["blackbox.2"] = [
    """
def grow_spheres(predict, x, directions, radii):
    points = [x, *(x + radii[:, None, None] * directions).reshape(-1, len(x))]
    for count, point in enumerate(points, start=1):
        if predict(point):
            return point, count
    return None, count
""",
]
CORRECT["blackbox.2"].append("""
def grow_spheres(predict, x, directions, radii):
    spheres = [[x]] + [x + radius * directions for radius in radii]
    def search(index, count):
        if index == len(spheres):
            return None, count
        for count, point in enumerate(spheres[index], start=count + 1):
            if predict(point):
                return point, count
        return search(index + 1, count)
    return search(0, 0)
""")
# The prompt says that predict returns True, so an identity comparison is correct.
CORRECT["blackbox.2"].append(CORRECT["blackbox.2"][0].replace("(point):", "(point) is True:"))
FAULTS["blackbox.2"] = [
    (
        "if predict(point):",
        "if not any((point == each).all() for each in points[: count - 1]) and predict(point):",
    ),
    ("* directions)", "* directions.round(3))"),
    ("return None, count", "return None, min(count, 100)"),
    ("if predict(point):", "if [predict(each) for each in points][count - 1]:"),
    ("if predict(point):", "if predict(point) and predict(point):"),
    ("if predict(point):", "if predict(point) and point.any():"),
    ("radii[:, None, None]", "radii[radii > 0, None, None]"),
    ("radii[:, None, None]", "radii[(radii == 0) | (radii > 1e-4), None, None]"),
    ("radii[:, None, None]", "radii[:511, None, None]"),
    ("enumerate(points, start=1)", "enumerate(points[:1000], start=1)"),
    ("enumerate(points, start=1)", "enumerate(points[:1024], start=1)"),
    # One recursive call for each query exceeds the recursion limit.
    (
        "[x + radius * directions for radius in radii]",
        "[[x + r * d] for r in radii for d in directions]",
    ),
    (
        "x + radius * directions for",
        "[p for p in x + radius * directions if not radius or not np.allclose(p, x)] for",
    ),
    ("* directions)", "* directions[:131])"),
    ("* directions)", "* directions[-511:])"),
    ("    points =", "    if not len(radii): return None, 0\n    points ="),
]

CORRECT["blackbox.3"] = [
    """
def undo_changes(predict, x, point):
    result, sizes = point.copy(), abs(point - x)
    for i in sorted(range(len(x)), key=lambda i: (sizes[i], -i)):
        result[i] = x[i]
        if not predict(result):
            result[i] = point[i]
    return result
""",
]
FAULTS["blackbox.3"] = [
    (
        "            result[i] = point[i]\n",
        "            result[i] = point[i]\n            if ((result != x) & (sizes <= sizes[i])).sum() >= 100: break\n",
    ),
    ("abs(point - x)", "abs(point - 1.02 * x)"),
    (
        "        result[i] = x[i]\n",
        "        if predict(tied := np.where(sizes == sizes[i], x, result)): result = tied; continue\n        result[i] = x[i]\n",
    ),
    ("range(len(x))", "np.flatnonzero(sizes > 1e-4)"),
    ("range(len(x))", "np.flatnonzero(~np.isclose(point, x, rtol=1e-4))"),
    ("(sizes[i], -i)", "(round(sizes[i], 4), -i)"),
    ("range(len(x))", "np.flatnonzero(sizes < 1e9)"),
    ("range(len(x))", "range(min(len(x), 100))"),
    ("range(len(x))", "map(list(sizes).index, sizes)"),
]
