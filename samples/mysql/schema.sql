-- The source database, crm, and an empty one for the dimension, dw.

CREATE DATABASE dw CHARACTER SET utf8mb4;
CREATE DATABASE crm CHARACTER SET utf8mb4;
USE crm;

CREATE TABLE city (
  id   INT UNSIGNED PRIMARY KEY,
  name VARCHAR(50) NOT NULL
);

CREATE TABLE address (
  id      INT UNSIGNED PRIMARY KEY,
  street  VARCHAR(100) NOT NULL,
  city_id INT UNSIGNED NOT NULL,
  FOREIGN KEY (city_id) REFERENCES city (id)
);

CREATE TABLE customer (
  id         INT UNSIGNED PRIMARY KEY,
  name       VARCHAR(100) NOT NULL,
  phone      VARCHAR(20) NOT NULL,
  address_id INT UNSIGNED NOT NULL,
  FOREIGN KEY (address_id) REFERENCES address (id)
);

INSERT INTO city VALUES (1, 'Leeds'), (2, 'Bristol'), (3, 'Glasgow');

INSERT INTO address VALUES
  (1, '12 Mill Lane', 1),
  (2, '48 Station Road', 2),
  (3, '7 Harbour Street', 3),
  (4, '23 Foundry Row', 2);

INSERT INTO customer VALUES
  (1, 'Alder Bakery', '555-0101', 1),
  (2, 'Birch Books', '555-0102', 2),
  (3, 'Cedar Cycles', '555-0103', 3);
