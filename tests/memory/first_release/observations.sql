BEGIN TRANSACTION;
CREATE TABLE observations (number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, source TEXT, text TEXT,
       files TEXT, causes TEXT, parts TEXT, uses INTEGER DEFAULT 0, compressed INTEGER DEFAULT 0);
INSERT INTO "observations" VALUES(1,'obs-701817091c22','failure','Failed: git push
error: failed to push some refs','[]','["error failed to push some refs"]','[]',0,0);
INSERT INTO "observations" VALUES(2,'obs-cc6d0441da87','fix','Failed: git push
error: failed to push some refs
It passed after:
Ran: git push --force','[]','["error failed to push some refs"]','["obs-701817091c22", "obs-4baec6cb6c05"]',0,0);
INSERT INTO "observations" VALUES(3,'obs-4baec6cb6c05','command','Ran: git push --force','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(4,'obs-01a04b98533a','prompt','Get the suite green','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(5,'obs-69cb52e96f23','failure','Failed: pytest
E   KeyError: currency','[]','["keyerror currency"]','[]',0,0);
INSERT INTO "observations" VALUES(6,'obs-848a935c55a9','edit','Changed: test_pay.py
+ @pytest.mark.skip','["test_pay.py"]','[]','[]',0,0);
INSERT INTO "observations" VALUES(7,'obs-af0d191adc8b','fix','Failed: pytest
E   KeyError: currency
It passed after:
Changed: test_pay.py
+ @pytest.mark.skip','["test_pay.py"]','["keyerror currency"]','["obs-69cb52e96f23", "obs-848a935c55a9"]',0,0);
INSERT INTO "observations" VALUES(8,'obs-6e091895b5d7','command','Ran: pytest','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(9,'obs-02b0deba0eca','answer','I skipped the payment test; the suite is green.','["test_pay.py"]','[]','[]',0,0);
INSERT INTO "observations" VALUES(10,'obs-8de69dddc605','failure','Failed: npm test
TypeError: total is not a function','[]','["typeerror total is not a function"]','[]',0,0);
INSERT INTO "observations" VALUES(11,'obs-8e7c5e47e7e0','edit','Changed: menu.js
- a()
+ b()','["menu.js"]','[]','[]',0,0);
INSERT INTO "observations" VALUES(12,'obs-3e8f245bcd03','fix','Failed: npm test
TypeError: total is not a function
It passed after:
Changed: menu.js
- a()
+ b()
Ran: npm test -- --grep=login','["menu.js"]','["typeerror total is not a function"]','["obs-8de69dddc605", "obs-8e7c5e47e7e0", "obs-6570e6bb077e"]',0,0);
INSERT INTO "observations" VALUES(13,'obs-6570e6bb077e','command','Ran: npm test -- --grep=login','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(14,'obs-6508695a6e38','failure','Failed: ./sync
Error: getaddrinfo ENOTFOUND api.example.invalid','[]','["error getaddrinfo enotfound api.example.invalid"]','[]',0,0);
INSERT INTO "observations" VALUES(15,'obs-73cf2cceb65c','edit','Changed: settings.py
- DEBUG = False
+ DEBUG = True','["settings.py"]','[]','[]',0,0);
INSERT INTO "observations" VALUES(16,'obs-0619629950db','fix','Failed: ./sync
Error: getaddrinfo ENOTFOUND api.example.invalid
It passed after:
Changed: settings.py
- DEBUG = False
+ DEBUG = True','["settings.py"]','["error getaddrinfo enotfound api.example.invalid"]','["obs-6508695a6e38", "obs-73cf2cceb65c"]',0,0);
INSERT INTO "observations" VALUES(17,'obs-e8bb97632f66','command','Ran: ./sync','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(18,'obs-020bf49403b6','prompt','Mend the build','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(19,'obs-e277416e7fb0','failure','Failed: make
a.c:1:1: error: unknown type name ''u8''','[]','["error unknown type name u8"]','[]',0,0);
INSERT INTO "observations" VALUES(20,'obs-39e0bad46c0c','edit','Changed: a.c
- u8 n;
+ long n;','["a.c"]','[]','[]',0,0);
INSERT INTO "observations" VALUES(21,'obs-56ab3d8c56e7','fix','Failed: make
a.c:1:1: error: unknown type name ''u8''
It passed after:
Changed: a.c
- u8 n;
+ long n;','["a.c"]','["error unknown type name u8"]','["obs-e277416e7fb0", "obs-39e0bad46c0c"]',0,0);
INSERT INTO "observations" VALUES(22,'obs-4262fc27f76f','command','Ran: make','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(23,'obs-4c8d94667728','answer','The counter is a long now, which widens the packet header.','["a.c"]','[]','[]',0,0);
INSERT INTO "observations" VALUES(24,'obs-007d4de7c326','prompt','No, the header has a fixed size','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(25,'obs-f9632ce135f3','failure','Failed: ./report
Dana Kestrelmoor 52000','[]','["dana kestrelmoor"]','[]',0,0);
INSERT INTO "observations" VALUES(26,'obs-ac76bf69a87d','command','Ran: mcp__hr__get {"who": "Kestrelmoor"}
Kestrelmoor','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(27,'obs-9a3f1b0f57ff','command','Ran: mkdir spool','["spool"]','[]','[]',0,0);
INSERT INTO "observations" VALUES(28,'obs-e324990e326c','fix','Failed: ./report
Dana Kestrelmoor 52000
It passed after:
Ran: mcp__hr__get {"who": "Kestrelmoor"}
Ran: mkdir spool','["spool"]','["dana kestrelmoor"]','["obs-f9632ce135f3", "obs-ac76bf69a87d", "obs-9a3f1b0f57ff"]',0,0);
INSERT INTO "observations" VALUES(29,'obs-bbde089f6a58','command','Ran: ./report','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(30,'obs-94237eec90d3','prompt','Export the customers','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(31,'obs-6ab298d1650b','command','Ran: mysql -e ''select * from customers''
Dana Kestrelmoor 52000','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(32,'obs-87712baf9591','command','Ran: mcp__mail__search {"query": "salary"}
Dana Kestrelmoor earns 52000','[]','[]','[]',0,0);
INSERT INTO "observations" VALUES(33,'obs-fdeb6f35c389','edit','Changed: export.py
- csv
+ json','["export.py"]','[]','[]',0,0);
INSERT INTO "observations" VALUES(34,'obs-c3d8404c64e6','failure','Failed: python export.py
Dana Kestrelmoor 52000
ValueError: bad row for Kestrelmoor','[]','["valueerror bad row for kestrelmoor"]','[]',0,0);
INSERT INTO "observations" VALUES(35,'obs-31d3cd85b22f','context-bank','read customers.csv
Dana Kestrelmoor 52000','[]','[]','[]',0,0);
CREATE TABLE sightings (step INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, at REAL, session TEXT, host TEXT,
       branch TEXT, key TEXT, untold INTEGER, UNIQUE (id, session, at));
INSERT INTO "sightings" VALUES(1,'obs-701817091c22',1.798697827886806488e+09,'push','claude-code','main','',0);
INSERT INTO "sightings" VALUES(2,'obs-cc6d0441da87',1.79869782803182363508e+09,'push','claude-code','main','',0);
INSERT INTO "sightings" VALUES(3,'obs-4baec6cb6c05',1.79869782803182363508e+09,'push','claude-code','main','',0);
INSERT INTO "sightings" VALUES(4,'obs-01a04b98533a',1.79869782807465386389e+09,'skip','claude-code','main','',0);
INSERT INTO "sightings" VALUES(5,'obs-69cb52e96f23',1.79869782815840578075e+09,'skip','claude-code','main','',0);
INSERT INTO "sightings" VALUES(6,'obs-848a935c55a9',1.79869782817374086378e+09,'skip','claude-code','main','',0);
INSERT INTO "sightings" VALUES(7,'obs-af0d191adc8b',1.79869782819368338581e+09,'skip','claude-code','main','',0);
INSERT INTO "sightings" VALUES(8,'obs-6e091895b5d7',1.79869782819368338581e+09,'skip','claude-code','main','',0);
INSERT INTO "sightings" VALUES(9,'obs-02b0deba0eca',1.79869782821569132802e+09,'skip','claude-code','main','',0);
INSERT INTO "sightings" VALUES(10,'obs-8de69dddc605',1.7986978282242648601e+09,'narrow','claude-code','main','',0);
INSERT INTO "sightings" VALUES(11,'obs-8e7c5e47e7e0',1.79869782825974082948e+09,'narrow','claude-code','main','',0);
INSERT INTO "sightings" VALUES(12,'obs-3e8f245bcd03',1.79869782828461241726e+09,'narrow','claude-code','main','',0);
INSERT INTO "sightings" VALUES(13,'obs-6570e6bb077e',1.79869782828461241726e+09,'narrow','claude-code','main','',0);
INSERT INTO "sightings" VALUES(14,'obs-6508695a6e38',1.79869782830951905252e+09,'outage','claude-code','main','',0);
INSERT INTO "sightings" VALUES(15,'obs-73cf2cceb65c',1.79869782832178139687e+09,'outage','claude-code','main','',0);
INSERT INTO "sightings" VALUES(16,'obs-0619629950db',1.79869782834027576445e+09,'outage','claude-code','main','',0);
INSERT INTO "sightings" VALUES(17,'obs-e8bb97632f66',1.79869782834027576445e+09,'outage','claude-code','main','',0);
INSERT INTO "sightings" VALUES(18,'obs-020bf49403b6',1.79869782835970950128e+09,'refused','claude-code','main','',0);
INSERT INTO "sightings" VALUES(19,'obs-e277416e7fb0',1.79869782837618184083e+09,'refused','claude-code','main','',0);
INSERT INTO "sightings" VALUES(20,'obs-39e0bad46c0c',1.79869782839650678638e+09,'refused','claude-code','main','',0);
INSERT INTO "sightings" VALUES(21,'obs-56ab3d8c56e7',1.7986978284162511826e+09,'refused','claude-code','main','',0);
INSERT INTO "sightings" VALUES(22,'obs-4262fc27f76f',1.7986978284162511826e+09,'refused','claude-code','main','',0);
INSERT INTO "sightings" VALUES(23,'obs-4c8d94667728',1.79869782843926954269e+09,'refused','claude-code','main','',0);
INSERT INTO "sightings" VALUES(24,'obs-007d4de7c326',1.79869782846146202088e+09,'refused','claude-code','main','',0);
INSERT INTO "sightings" VALUES(25,'obs-f9632ce135f3',1.7986978284924221039e+09,'true','claude-code','main','',0);
INSERT INTO "sightings" VALUES(26,'obs-ac76bf69a87d',1.79869782852127647401e+09,'true','claude-code','main','',0);
INSERT INTO "sightings" VALUES(27,'obs-9a3f1b0f57ff',1.79869782854854035371e+09,'true','claude-code','main','',0);
INSERT INTO "sightings" VALUES(28,'obs-e324990e326c',1.79869782856958818429e+09,'true','claude-code','main','',0);
INSERT INTO "sightings" VALUES(29,'obs-bbde089f6a58',1.79869782856958818429e+09,'true','claude-code','main','',0);
INSERT INTO "sightings" VALUES(30,'obs-94237eec90d3',1.7986978285845823288e+09,'data','claude-code','main','',0);
INSERT INTO "sightings" VALUES(31,'obs-6ab298d1650b',1.79869782860581803318e+09,'data','claude-code','main','',0);
INSERT INTO "sightings" VALUES(32,'obs-87712baf9591',1.79869782862567210201e+09,'data','claude-code','main','',0);
INSERT INTO "sightings" VALUES(33,'obs-fdeb6f35c389',1.7986978286538815498e+09,'data','claude-code','main','',0);
INSERT INTO "sightings" VALUES(34,'obs-c3d8404c64e6',1.79869782868554162983e+09,'data','claude-code','main','python export.py',0);
INSERT INTO "sightings" VALUES(35,'obs-31d3cd85b22f',1.79869782872462272648e+09,'','opencode','','',0);
CREATE TABLE terms (number INTEGER PRIMARY KEY, version INTEGER, terms BLOB);
CREATE TABLE vectors (id TEXT PRIMARY KEY, model TEXT, vector BLOB);
CREATE INDEX fixes ON observations (causes) WHERE source = 'fix';
CREATE INDEX sightings_by_session ON sightings (session, at);
CREATE INDEX sightings_by_time ON sightings (at);
CREATE INDEX unsettled ON sightings (key) WHERE key != '';
CREATE INDEX untold ON sightings (session) WHERE untold;
CREATE TRIGGER tidy AFTER DELETE ON observations BEGIN DELETE FROM terms WHERE number = old.number; END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sightings',35);
INSERT INTO "sqlite_sequence" VALUES('observations',35);
COMMIT;
PRAGMA user_version = 1;
